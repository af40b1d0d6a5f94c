// For each line of its input, unloads its plugin and loads the one at that path. It prints the
// address of the plugin's `entry`, and at its start an empty line.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(void) {
    void* plugin = NULL;
    char path[4096];
    puts("");
    while (fflush(stdout) == 0 && fgets(path, sizeof path, stdin)) {
        if (plugin) dlclose(plugin);
        path[strcspn(path, "\n")] = 0;
        plugin = dlopen(path, RTLD_NOW);
        if (!plugin) return 1;
        printf("%zu\n", (size_t)dlsym(plugin, "entry"));
    }
}
