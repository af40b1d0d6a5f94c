int twice(int x) {
    return x * 2;
}

int main(void) { return twice(0); }
