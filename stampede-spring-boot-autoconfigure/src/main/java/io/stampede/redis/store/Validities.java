package io.stampede.redis.store;

import io.stampede.redis.client.RedisAvailability;
import io.stampede.redis.invalidation.NearCacheLease;
import io.stampede.store.Validity;

/** The conditions under which the Redis store's entries may be served from this process. */
final class Validities {

    /** For an entry that only the read which found it may use. */
    static final Validity NEVER = new Validity() {
        @Override
        public boolean isNotEvicted() {
            return false;
        }

        @Override
        public boolean isServable(long now) {
            return false;
        }
    };

    /** A near copy. */
    record Trusted(Validity groups, NearCacheLease nearCacheLease) implements Validity {
        @Override
        public boolean isNotEvicted() {
            return groups.isNotEvicted();
        }

        @Override
        public boolean isServable(long now) {
            return nearCacheLease.isServable(now) && groups.isNotEvicted();
        }
    }

    /** Loaded without Redis, and good until this spell offline ends. */
    record Offline(Validity groups, RedisAvailability availability, long connectionEpoch) implements Validity {
        @Override
        public boolean isNotEvicted() {
            return availability.connectionEpoch() == connectionEpoch && groups.isNotEvicted();
        }

        @Override
        public boolean isServable(long now) {
            return isNotEvicted();
        }
    }

    /** Kept for its timing alone, without its value. */
    record Remembered(Validity groups) implements Validity {
        @Override
        public boolean isNotEvicted() {
            return groups.isNotEvicted();
        }

        @Override
        public boolean isServable(long now) {
            return false;
        }
    }

    private Validities() {}
}
