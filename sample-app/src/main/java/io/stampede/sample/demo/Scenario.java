package io.stampede.sample.demo;

/** A steady load, spread at random over some keys. */
enum Scenario {
    HOT_KEY(300, 1),
    MANY_KEYS(100, 40);

    final int readsPerSecond;
    final int keys;

    Scenario(int readsPerSecond, int keys) {
        this.readsPerSecond = readsPerSecond;
        this.keys = keys;
    }
}
