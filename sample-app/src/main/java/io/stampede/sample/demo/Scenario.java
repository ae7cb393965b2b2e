package io.stampede.sample.demo;

/** A steady load, spread at random over some keys. */
enum Scenario {
    HOT_KEY(300, 1),
    MANY_KEYS(100, 40),
    /** The first reads miss far more keys than the database can load at once, and no budget says how many it can. */
    COLD_START(50, 80),
    /** Prices change meanwhile, and one write in five does not evict. */
    FORGOTTEN_EVICTION(50, 5);

    final int readsPerSecond;
    final int keys;

    Scenario(int readsPerSecond, int keys) {
        this.readsPerSecond = readsPerSecond;
        this.keys = keys;
    }
}
