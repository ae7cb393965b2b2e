package io.stampede.core.load;

import io.stampede.core.budget.Budget;
import io.stampede.core.budget.Budget.Permit;
import io.stampede.core.budget.Budget.Priority;
import io.stampede.core.budget.SharedPermit;
import io.stampede.core.cache.NamedCache;
import io.stampede.core.cache.TypedCache;
import io.stampede.core.cache.Upstream;
import io.stampede.core.concurrent.Futures;
import io.stampede.core.concurrent.Time;
import io.stampede.core.store.SmallLists;
import io.stampede.core.store.Store.Need;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Gets the one permit that a {@link FlightGroup} needs, from its upstream's budget or as a loan from a running load. */
final class PermitRequest {

    /**
     * A call may queue with a ticket for this part of {@code max-wait}, and then starts again with a reservation. Only a
     * reservation gives way to a nested load on another node, whose outer load may hold the permit that this call needs.
     */
    private static final int EARLY_TICKET_DIVISOR = 8;

    enum PermitResult {
        GRANTED,
        TIMED_OUT,
        QUEUE_FULL,
        /** The caller has a value to serve, so they have not queued. */
        NONE_SPARE
    }

    private final TypedCache typedCache;
    private final NamedCache cache;
    private final Upstream upstream;
    private final ReadRequest request;
    private final @Nullable LoadContext parent;
    private final long arrival;
    private final FlightGroup group;
    private final Time time;

    private Permit permit = Permit.NONE;

    /**
     * @param parent the running load that waits for the group, and that may lend its permit
     * @param arrival when the call began, which is its place in the budget's queue
     */
    PermitRequest(
            TypedCache typedCache,
            Upstream upstream,
            ReadRequest request,
            @Nullable LoadContext parent,
            long arrival,
            FlightGroup group) {
        this.typedCache = typedCache;
        this.upstream = upstream;
        this.request = request;
        this.parent = parent;
        this.arrival = arrival;
        this.group = group;
        cache = typedCache.cache();
        time = cache.context().time();
    }

    /** The permit, once it has been granted or borrowed. */
    Permit permit() {
        return permit;
    }

    boolean borrowFromParent() {
        SharedPermit parents = parent == null ? null : parent.sharedPermit(upstream);
        Optional<Permit> loan = parents == null ? Optional.empty() : parents.lendNow();
        loan.ifPresent(borrowed -> {
            permit = borrowed;
            group.holdPermit(borrowed::release);
        });
        return loan.isPresent();
    }

    /** Whether the flights would queue, and may still do so with their tickets. */
    boolean mayQueueWithTickets(List<Flight> flights) {
        return anyNeeds(flights, Need.COLD) && timeLeft(true) > 0;
    }

    /**
     * A caller with nothing to serve queues for a permit. A caller with a value takes one only if it is free now. A value
     * that is kept for errors does not count as one until the upstream is known to have no room.
     */
    CompletableFuture<PermitResult> acquire(List<Flight> flights, boolean hasTickets) {
        Budget budget = upstream.budget();
        boolean queues = anyNeeds(flights, Need.COLD) || (anyNeeds(flights, Need.FALLBACK) && !budget.isKnownLimit());
        CompletableFuture<Optional<Permit>> asked = budget.acquire(priority(flights, queues), arrival);
        group.holdPermit(() -> Budget.giveUp(asked));
        cache.context().telemetry().permitRequested(upstream);
        if (asked.isDone() && asked.join().isPresent()) {
            return CompletableFuture.completedFuture(answer(asked, queues));
        }
        acceptLoans(flights, asked);
        if (queues && group.transaction.holdsConnection() && budget.automatic() == null) {
            Flights.of(typedCache).blockedLoads().offerLoanTo(upstream, asked);
        }
        CompletableFuture<Optional<Permit>> waited = queues
                ? awaitFirstRound(asked, hasTickets)
                        .thenCompose(ignored -> cache.awaitOthers(
                                request.waitStrategy(), time.within(timeLeft(hasTickets), asked, Optional.empty())))
                : request.waitStrategy().awaitStore(asked);
        return waited.thenApply(ignored -> answer(asked, queues));
    }

    private PermitResult answer(CompletableFuture<Optional<Permit>> asked, boolean queued) {
        // Cancelling fails if the permit came just as the wait ended, and the load then goes ahead after all.
        if (asked.cancel(false)) {
            return PermitResult.TIMED_OUT;
        }
        if (asked.join().isEmpty()) {
            return queued ? PermitResult.QUEUE_FULL : PermitResult.NONE_SPARE;
        }
        permit = asked.join().get();
        return PermitResult.GRANTED;
    }

    private static boolean anyNeeds(List<Flight> flights, Need need) {
        return !SmallLists.filter(flights, flight -> flight.need == need).isEmpty();
    }

    private long timeLeft(boolean hasTickets) {
        return arrival + cache.policy().maxWait().toNanos() / (hasTickets ? EARLY_TICKET_DIVISOR : 1) - time.now();
    }

    /**
     * Even a free permit takes a round trip if the budget spans a fleet. An asynchronous caller waits for that as for any
     * answer of the store, so that they give up their thread only if they really have to queue.
     */
    private CompletableFuture<?> awaitFirstRound(CompletableFuture<?> asked, boolean hasTickets) {
        if (!request.loader().isAsynchronous()) {
            return Futures.DONE;
        }
        CompletableFuture<Object> answered =
                CompletableFuture.anyOf(asked, upstream.budget().requestsConsidered());
        return request.waitStrategy().awaitStore(time.within(timeLeft(hasTickets), answered, false));
    }

    private Priority priority(List<Flight> flights, boolean queues) {
        if (queues) {
            return group.transaction.holdsConnection() ? Priority.CALLER_WITH_CONNECTION : Priority.CALLER;
        }
        if (reloadsOverdue(flights)) {
            return Priority.RELOAD;
        }
        return request.purpose() == ReadRequest.Purpose.KEEP_WARM ? Priority.SPARE : Priority.REFRESH;
    }

    private boolean reloadsOverdue(List<Flight> flights) {
        long now = time.now();
        return flights.stream().allMatch(flight -> flight.need == Need.REFRESH)
                && flights.stream()
                        .anyMatch(flight ->
                                flight.seen != null && typedCache.store().isOverdue(flight.seen, now));
    }

    /** Lets any running load that waits for these flights answer the request with a loan of its own permit. */
    private void acceptLoans(List<Flight> flights, CompletableFuture<Optional<Permit>> asked) {
        Consumer<LoadContext> borrow = outer -> {
            SharedPermit outers = outer.sharedPermit(upstream);
            if (outers != null) {
                outers.offerTo(asked);
            }
        };
        flights.forEach(flight -> flight.whenAwaitedByLoad(borrow));
        if (parent != null) {
            borrow.accept(parent);
        }
    }
}
