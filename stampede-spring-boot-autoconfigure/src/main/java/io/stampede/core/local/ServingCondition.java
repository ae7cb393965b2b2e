package io.stampede.core.local;

import io.stampede.core.store.Validity;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Says when a {@link LocalStore} that other nodes evict from may be served. This node must be sure to hear of that. */
public interface ServingCondition {

    /** Every hit calls this. */
    boolean isServable(long now);

    /** Completes once the store has been servable at some moment after {@code now}. It never fails. */
    CompletableFuture<?> whenServable(long now);

    /** Makes the condition cover the evictions of these groups too, because one of the store's entries is to join them. */
    void follow(List<String> lateGroups);

    /** Whether a value of this age is to be loaded again, since its eviction may not have reached this node. */
    boolean isOverdue(long age, long now);

    /** The validity of an entry that is served only while its groups are not evicted and the condition holds. */
    record Conditional(Validity groups, ServingCondition condition) implements Validity {
        @Override
        public boolean isNotEvicted() {
            return groups.isNotEvicted();
        }

        /** The condition is read first, because a cache that has missed an eviction is emptied before it holds again. */
        @Override
        public boolean isServable(long now) {
            return condition.isServable(now) && groups.isNotEvicted();
        }

        @Override
        public List<String> groupNames() {
            return groups.groupNames();
        }
    }
}
