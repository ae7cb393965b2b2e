package io.stampede.redis.store;

import io.stampede.core.store.Address;
import io.stampede.core.store.Entry;
import io.stampede.core.store.Validity;
import io.stampede.redis.eviction.EvictionFeed;
import io.stampede.redis.partition.Partition;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The conditions under which the Redis store's entries may be served from this process. */
final class Validities {

    /** For an entry that only the read which found it may use. */
    record Never(List<String> groupNames) implements Validity {
        @Override
        public boolean isNotEvicted() {
            return false;
        }

        @Override
        public boolean isServable(long now) {
            return false;
        }
    }

    /** For a near copy, which may be served only while the node holds the near-cache lease of its partition. */
    record NearCopy(Validity groups, EvictionFeed feed) implements Validity {

        /** Adds each feed's group, whose copies the node drops when it may have missed an eviction. */
        static Address address(Address address, List<EvictionFeed> feeds) {
            List<String> groups = new ArrayList<>(address.groups());
            feeds.forEach(feed -> groups.add(feed.group()));
            return new Address(address.key(), groups);
        }

        @Override
        public boolean isNotEvicted() {
            return groups.isNotEvicted();
        }

        @Override
        public boolean isServable(long now) {
            return feed.servesCopies(now) && groups.isNotEvicted();
        }

        @Override
        public List<String> groupNames() {
            return withoutFeeds(groups);
        }
    }

    /** For a value that was loaded offline. It ends when the node is online again, since it may have missed evictions. */
    record LoadedOffline(Validity groups, Partition partition, long epoch) implements Validity {
        @Override
        public boolean isNotEvicted() {
            return partition.state().epoch() == epoch && groups.isNotEvicted();
        }

        @Override
        public boolean isServable(long now) {
            return isNotEvicted();
        }

        @Override
        public List<String> groupNames() {
            return groups.groupNames();
        }
    }

    /** For an entry that no hit may use. It is kept for its timing, or for reads that ask Redis first. */
    record TimingOnly(Validity groups) implements Validity {
        @Override
        public boolean isNotEvicted() {
            return groups.isNotEvicted();
        }

        @Override
        public boolean isServable(long now) {
            return false;
        }

        @Override
        public List<String> groupNames() {
            return withoutFeeds(groups);
        }
    }

    /**
     * For a value that Redis cannot hold, of which this process has the only copy. Each such value has an instance of its
     * own, by which a claim can tell whether its caller has seen the value.
     */
    static final class OnlyCopy implements Validity {

        private final Validity asNearCopy;
        private final long began;

        /** @param began when the value's load or put began */
        OnlyCopy(Validity asNearCopy, long began) {
            this.asNearCopy = asNearCopy;
            this.began = began;
        }

        /** Null for an entry of any other kind. */
        static @Nullable OnlyCopy of(@Nullable Entry entry) {
            return entry != null && entry.validity() instanceof OnlyCopy validity ? validity : null;
        }

        /** Whether this value must not give way to one whose load began at that time. */
        boolean supersedes(long otherBegan) {
            return began > otherBegan && isNotEvicted();
        }

        @Override
        public boolean isNotEvicted() {
            return asNearCopy.isNotEvicted();
        }

        @Override
        public boolean isServable(long now) {
            return asNearCopy.isServable(now);
        }

        @Override
        public List<String> groupNames() {
            return asNearCopy.groupNames();
        }
    }

    /** Leaves out the feeds' groups, which exist only in this process. */
    private static List<String> withoutFeeds(Validity groups) {
        return groups.groupNames().stream()
                .filter(group -> !EvictionFeed.isGroupOfAFeed(group))
                .toList();
    }

    private Validities() {}
}
