package io.stampede.core.load;

import io.stampede.core.cache.TypedCache;
import io.stampede.core.cache.UnfinishedLoads;
import io.stampede.core.concurrent.Time;
import io.stampede.core.store.Entry;
import io.stampede.core.store.SmallLists;
import io.stampede.core.store.Store.Claim;
import io.stampede.core.store.Store.Need;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The table of one {@link TypedCache}'s unfinished flights, oldest first for each key.
 *
 * <p>A key normally has one flight. It gets a second when a caller may not join the first, as after an eviction or when
 * the load hangs. Further callers wait for one of the two to finish, so no run of evictions lets a herd through. Flights
 * that only wait for a commit, and flights that a caller overtakes, do not count towards the two.
 *
 * <p>A key's list never changes, and is replaced inside the map's {@code compute}. A flight removes only itself. The
 * table takes no other lock while it holds that one.
 */
public final class Flights implements UnfinishedLoads {

    private static final int MOST_PER_KEY = 2;

    /** What a caller who needs a key is to do. */
    sealed interface JoinResult {

        record Started(Flight flight) implements JoinResult {}

        record Joined(Flight flight) implements JoinResult {}

        /** The key already has two flights, and the caller may join neither. */
        record Full(List<Flight> flights) implements JoinResult {

            CompletableFuture<Outcome> anyFinished() {
                CompletableFuture<Outcome> any = new CompletableFuture<>();
                flights.forEach(flight -> flight.finished().thenAccept(any::complete));
                return any;
            }
        }
    }

    private final TypedCache typedCache;
    private final BlockedLoads blockedLoads;
    private final UncommittedLoads uncommittedLoads;
    private final ConcurrentHashMap<Object, List<Flight>> byKey = new ConcurrentHashMap<>();

    /** The flights that nobody may join. They are listed only so that the timer can find one whose leader has failed. */
    private final Set<Flight> unshared = ConcurrentHashMap.newKeySet();

    private final AtomicLong ticketsGranted = new AtomicLong();

    private Flights(TypedCache typedCache, BlockedLoads blockedLoads, UncommittedLoads uncommittedLoads) {
        this.typedCache = typedCache;
        this.blockedLoads = blockedLoads;
        this.uncommittedLoads = uncommittedLoads;
    }

    /** Makes the table of each of one application's caches. */
    public static Function<TypedCache, UnfinishedLoads> factory(ConnectionPools pools, Time time) {
        BlockedLoads blockedLoads = new BlockedLoads(pools, time);
        UncommittedLoads uncommittedLoads = new UncommittedLoads();
        return typedCache -> new Flights(typedCache, blockedLoads, uncommittedLoads);
    }

    static Flights of(TypedCache typedCache) {
        return (Flights) typedCache.loads();
    }

    /** All of an application's tables share this one object. */
    BlockedLoads blockedLoads() {
        return blockedLoads;
    }

    /** All of an application's tables share this one too. */
    UncommittedLoads uncommittedLoads() {
        return uncommittedLoads;
    }

    /** How many tickets these flights have been granted. A caller notes it, to tell later which tickets came after. */
    long ticketsGranted() {
        return ticketsGranted.get();
    }

    long countTicket() {
        return ticketsGranted.incrementAndGet();
    }

    /**
     * Joins the key's newest flight that the caller may join, or else starts a new one. The three functions run under
     * the map's lock, so they must be quick and must not call the application.
     *
     * @param overtakes picks the flights that the caller neither joins nor waits for
     * @param newFlight makes the caller's flight, given the ticket of the newest flight that they overtook, or 0
     */
    JoinResult joinOrStart(
            Object key, Predicate<Flight> mayJoin, Predicate<Flight> overtakes, LongFunction<Flight> newFlight) {
        JoinResult[] result = new JoinResult[1];
        byKey.compute(key, (unused, present) -> {
            result[0] = present == null
                    ? new JoinResult.Started(newFlight.apply(0))
                    : choose(present, mayJoin, overtakes, newFlight);
            return result[0] instanceof JoinResult.Started started
                    ? SmallLists.append(present, started.flight())
                    : present;
        });
        return result[0];
    }

    /** Starts a refresh unless the key has a flight. Nobody who has a value to serve waits for another's flight. */
    @Nullable
    Flight startRefresh(PendingKey pending, FlightGroup group) {
        JoinResult result = joinOrStart(
                pending.key(), flight -> true, flight -> false, replaces -> group.add(pending, Need.REFRESH, replaces));
        return result instanceof JoinResult.Started started ? started.flight() : null;
    }

    private static JoinResult choose(
            List<Flight> flights,
            Predicate<Flight> mayJoin,
            Predicate<Flight> overtakes,
            LongFunction<Flight> newFlight) {
        List<Flight> inTheWay = new ArrayList<>();
        long replaces = 0;
        for (int i = flights.size() - 1; i >= 0; i--) {
            Flight flight = flights.get(i);
            if (overtakes.test(flight)) {
                boolean passesOtherNode = flight.state() == Flight.FlightState.FOLLOWING && !flight.lacksThreadState();
                long lease = passesOtherNode ? Claim.ANY_LEASE : flight.ticket.id();
                replaces = replaces == 0 ? lease : replaces;
            } else if (flight.takesJoiners() && mayJoin.test(flight)) {
                return new JoinResult.Joined(flight);
            } else if (flight.state() != Flight.FlightState.AWAITING_COMMIT) {
                inTheWay.add(flight);
            }
        }
        return inTheWay.size() >= MOST_PER_KEY
                ? new JoinResult.Full(inTheWay)
                : new JoinResult.Started(newFlight.apply(replaces));
    }

    @Override
    public boolean isBusy(Object key) {
        List<Flight> flights = byKey.get(key);
        return flights != null
                && (flights.size() >= MOST_PER_KEY || flights.get(0).takesJoiners());
    }

    @Override
    public boolean isLedByThisThread(Object key) {
        return byKey.getOrDefault(key, List.of()).stream().anyMatch(flight -> flight.leader == Thread.currentThread());
    }

    @Override
    public boolean isCalledFromLoad() {
        return LoadContext.current() != null;
    }

    @Override
    public boolean isCalledFromLoadOf(Object key) {
        LoadContext load = LoadContext.current();
        return load != null && load.isLoading(typedCache, key);
    }

    @Override
    public void noteServed(Object key, Entry entry) {
        LoadContext load = LoadContext.current();
        if (load != null) {
            load.dependOnEntry(typedCache, key, entry.validity().groupNames());
        }
    }

    @Override
    public long count() {
        return all().count();
    }

    @Override
    public long countRunningFor(long nanos) {
        long now = typedCache.cache().context().time().now();
        return all().filter(flight -> flight.hasRunFor(nanos, now)).count();
    }

    @Override
    public void abortFailed() {
        all().map(flight -> flight.group).distinct().forEach(FlightGroup::abortIfFailed);
    }

    void trackUnshared(List<Flight> flights) {
        for (Flight flight : flights) {
            if (flight.unshared && flight.state() == Flight.FlightState.ADMITTING) {
                unshared.add(flight);
            }
        }
    }

    /** Only {@link Flight#finish} calls this. */
    void remove(Flight flight) {
        if (flight.unshared) {
            unshared.remove(flight);
            return;
        }
        byKey.computeIfPresent(flight.key(), (key, flights) -> {
            List<Flight> rest = SmallLists.filter(flights, each -> each != flight);
            return rest.isEmpty() ? null : rest;
        });
    }

    /** The other flights that this one's key has now. */
    List<Flight> others(Flight flight) {
        return SmallLists.filter(byKey.getOrDefault(flight.key(), List.of()), each -> each != flight);
    }

    Stream<Flight> all() {
        return Stream.concat(byKey.values().stream().flatMap(List::stream), unshared.stream());
    }
}
