package io.stampede.redis;

import io.stampede.engine.Guard;

/** The conditions under which the Redis store's entries may be served from this process. */
final class Guards {

    /** For an entry that only the read which found it may use. */
    static final Guard NEVER = new Guard() {
        @Override
        public boolean isCurrent() {
            return false;
        }

        @Override
        public boolean holds(long now) {
            return false;
        }
    };

    /** A near copy. */
    record Trusted(Guard groups, Trust trust) implements Guard {
        @Override
        public boolean isCurrent() {
            return groups.isCurrent();
        }

        @Override
        public boolean holds(long now) {
            return trust.holds(now) && groups.isCurrent();
        }
    }

    /** Loaded without Redis, and good until this spell offline ends. */
    record Offline(Guard groups, Link link, long spell) implements Guard {
        @Override
        public boolean isCurrent() {
            return link.spell() == spell && groups.isCurrent();
        }

        @Override
        public boolean holds(long now) {
            return isCurrent();
        }
    }

    /** Kept for its timing alone, without its value. */
    record Remembered(Guard groups) implements Guard {
        @Override
        public boolean isCurrent() {
            return groups.isCurrent();
        }

        @Override
        public boolean holds(long now) {
            return false;
        }
    }

    private Guards() {}
}
