package io.stampede.core.budget;

/** How long one load has taken so far, in nanoseconds, and whether it failed. */
final class TimedLoad {

    private final long began;
    private long took = -1;
    private boolean failed;

    TimedLoad(long began) {
        this.began = began;
    }

    void end(long now, boolean failure) {
        took = now - began;
        failed = failure;
    }

    boolean hasEnded() {
        return took >= 0;
    }

    boolean hasFailed() {
        return failed;
    }

    long time(long now) {
        return hasEnded() ? took : now - began;
    }
}
