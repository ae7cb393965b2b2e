package io.stampede.core.local;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.core.store.Address;
import io.stampede.core.store.Change;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The evictions that may have removed some of their entries, but not yet all. One that covers two layers may remove the
 * outer entry first. If that were loaded at once, it would be built from the old inner value and outlive the eviction. So
 * a load of anything that such an eviction touches waits for it. The class has no lock.
 */
final class EvictionsUnderWay {

    /** An eviction takes longer only if Redis has failed, and no call may hang for that. */
    private static final long LONGEST_WAIT = Duration.ofSeconds(1).toNanos();

    private static final class Eviction {
        final List<Change> changes;
        final CompletableFuture<?> ended;

        /** Made on first use, because most evictions meet no load. */
        private volatile @Nullable Set<Change> removals;

        Eviction(List<Change> changes, CompletableFuture<?> ended) {
            this.changes = changes;
            this.ended = ended;
        }

        boolean touches(String cache, Address address) {
            Set<Change> known = removals;
            if (known == null) {
                known = changes.stream().map(Change::removal).collect(Collectors.toSet());
                removals = known;
            }
            return known.contains(new Change.Evict(cache, address.key()))
                    || address.groups().stream().map(Change.EvictGroup::new).anyMatch(known::contains);
        }
    }

    /** They end in about the order in which they began, so one that ends is found near the head. */
    private final Queue<Eviction> evictions = new ConcurrentLinkedQueue<>();
    private final Time time;

    EvictionsUnderWay(Time time) {
        this.time = time;
    }

    /** To be called before the first of the changes is applied. */
    void add(List<Change> changes, CompletableFuture<?> ended) {
        Eviction eviction = new Eviction(changes, ended);
        evictions.add(eviction);
        ended.thenRun(() -> evictions.remove(eviction));
    }

    /** Completes when those that touch any of these entries have ended. It never fails. */
    CompletableFuture<?> touching(String cache, List<Address> addresses) {
        if (evictions.isEmpty()) {
            return Futures.DONE;
        }
        List<CompletableFuture<?>> ends = evictions.stream()
                .filter(eviction -> addresses.stream().anyMatch(address -> eviction.touches(cache, address)))
                .<CompletableFuture<?>>map(eviction -> eviction.ended)
                .toList();
        return time.within(LONGEST_WAIT, Futures.all(ends).thenApply(ignored -> true), false);
    }
}
