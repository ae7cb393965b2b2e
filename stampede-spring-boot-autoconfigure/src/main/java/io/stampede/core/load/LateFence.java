package io.stampede.core.load;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.WaitStrategy;
import io.stampede.core.store.LateGroups;
import io.stampede.core.store.SmallLists;
import io.stampede.core.store.Store;
import io.stampede.core.store.Store.Joining;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/**
 * Does for a load's {@link LateGroups} what its ticket does for the groups that were known beforehand. If one of them was
 * evicted since the load began, the result is not stored, and only the joiners who came before the load began get it.
 * Otherwise it is good for the joiners who came before the check. Any other joiner looks in the store again.
 */
final class LateFence {

    private LateFence() {}

    /** Checks the flights of one load whose method has ended, and gives each its verdict. */
    static CompletableFuture<Void> check(Store store, List<Flight> flights, WaitStrategy waitStrategy) {
        List<Flight> dependent = SmallLists.filter(flights, Flight::needsLateFence);
        if (dependent.isEmpty()) {
            return Futures.DONE;
        }
        return store.join(SmallLists.map(dependent, LateFence::joining), waitStrategy)
                .thenAccept(verdicts -> {
                    for (int i = 0; i < verdicts.size(); i++) {
                        dependent.get(i).fenced(verdicts.get(i));
                    }
                });
    }

    /** Whether the flight would pass the check now. */
    static CompletableFuture<Boolean> wouldPass(Store store, Flight flight, WaitStrategy waitStrategy) {
        return store.join(List.of(joining(flight)), waitStrategy)
                .thenApply(verdicts -> !verdicts.get(0).isRefused());
    }

    private static Joining joining(Flight flight) {
        return Objects.requireNonNull(flight.load()).joining(flight.ticket, flight.lateGroupNames());
    }
}
