package io.stampede.redis.store;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.local.LocalStore;
import io.stampede.core.store.Address;
import io.stampede.core.store.Entry;
import io.stampede.core.store.KeyState;
import io.stampede.core.store.Store.Lookup;
import io.stampede.redis.eviction.EvictionFeed;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Lets callers wait out a short stall of Redis, in which their near copies are kept but may not be served. */
final class KeptCopies {

    private final LocalStore local;
    private final StoreContext context;
    private final Time time;

    KeptCopies(LocalStore local, StoreContext context) {
        this.local = local;
        this.context = context;
        time = context.time();
    }

    /**
     * Waits a moment for the leases of fresh copies, if those have only just lapsed, and puts the copies that may then be
     * served in place of their lookups. Most stalls are short, and without the wait every key in use would be loaded.
     *
     * @param unanswered the index of each key that Redis has not answered for, and its partition
     * @param readBegan when the caller began to wait for Redis
     */
    CompletableFuture<List<Lookup>> awaitLeases(
            List<Address> addresses,
            List<Lookup> lookups,
            Map<Integer, Integer> unanswered,
            long readBegan,
            WaitStrategy waitStrategy) {
        if (unanswered.isEmpty()) {
            return CompletableFuture.completedFuture(lookups);
        }
        long now = time.now();
        long timeLeft = readBegan + context.longestWaitForLease() - now;
        List<Integer> awaited = new ArrayList<>();
        Map<Integer, CompletableFuture<?>> renewals = new HashMap<>();
        unanswered.forEach((index, partition) -> {
            EvictionFeed feed = context.feeds().get(partition);
            long wait = Math.min(feed.renewalExpectedFor(now), timeLeft);
            if (wait > 0 && holdsFreshCopy(addresses.get(index), now)) {
                awaited.add(index);
                renewals.computeIfAbsent(partition, unused -> feed.whenServingCopies(wait));
            }
        });
        return waitStrategy
                .awaitStore(Futures.all(List.copyOf(renewals.values())))
                .thenApply(ignored -> {
                    List<Lookup> better = new ArrayList<>(lookups);
                    for (int index : awaited) {
                        Entry copy = local.read(addresses.get(index)).entry();
                        if (copy != null) {
                            better.set(index, new Lookup(copy, Set.of()));
                        }
                    }
                    return better;
                });
    }

    private boolean holdsFreshCopy(Address address, long now) {
        KeyState keyState = local.peek(address.key());
        Entry held = keyState == null ? null : keyState.entry();
        return held != null
                && held.validity() instanceof Validities.NearCopy copy
                && copy.isNotEvicted()
                && held.isWithin(0, now);
    }
}
