// A small ray tracer for the README's flame graph. The compiler inlines nearly all of it.
#include <cstdio>

struct Vec {
    float x, y, z;
};

static Vec add(Vec a, Vec b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
static Vec scale(Vec a, float by) { return {a.x * by, a.y * by, a.z * by}; }
static float dot(Vec a, Vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static Vec normalize(Vec a) { return scale(a, 1 / __builtin_sqrtf(dot(a, a))); }

struct Sphere {
    Vec centre;
    float radius;

    // How far along the ray it lies, or a negative number.
    float intersect(Vec from, Vec along) const {
        Vec away = add(from, scale(centre, -1));
        float middle = -dot(away, along);
        float square = middle * middle - dot(away, away) + radius * radius;
        return square < 0 ? -1 : middle - __builtin_sqrtf(square);
    }
};

static Sphere spheres[12];
static const Vec sun = {0.48f, 0.8f, -0.36f};

static const Sphere* nearest(Vec from, Vec along, float& distance) {
    const Sphere* found = nullptr;
    for (const Sphere& sphere : spheres) {
        float to = sphere.intersect(from, along);
        if (to > 0.001f && (!found || to < distance)) found = &sphere, distance = to;
    }
    return found;
}

static bool in_shadow(Vec point) {
    for (const Sphere& sphere : spheres)
        if (sphere.intersect(point, sun) > 0.001f) return true;
    return false;
}

static float shade(Vec point, Vec normal) { return in_shadow(point) ? 0 : dot(normal, sun); }

static float trace(Vec from, Vec along) {
    float light = 0, distance = 0;
    for (float share = 1; share > 0.2f; share /= 2) {
        const Sphere* hit = nearest(from, along, distance);
        if (!hit) break;
        from = add(from, scale(along, distance));
        Vec normal = normalize(add(from, scale(hit->centre, -1)));
        light += share * shade(from, normal);
        along = add(along, scale(normal, -2 * dot(along, normal)));
    }
    return light;
}

__attribute__((noipa)) double render(int size) {
    double light = 0;
    for (int y = 0; y < size; y++)
        for (int x = 0; x < size; x++)
            light += trace({0, 0, -4}, normalize({x - size / 2.0f, y - size / 2.0f, float(size)}));
    return light;
}

int main() {
    for (int at = 0; at < 12; at++) spheres[at] = {{at % 4 - 1.5f, at / 4 - 1.0f, at % 2 * 0.5f}, 0.6f};
    std::printf("%f\n", render(3000));
}
