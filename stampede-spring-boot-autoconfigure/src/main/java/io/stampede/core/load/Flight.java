package io.stampede.core.load;

import io.stampede.core.load.Outcome.Loaded;
import io.stampede.core.load.Outcome.Signal;
import io.stampede.core.store.Entry;
import io.stampede.core.store.KeyState;
import io.stampede.core.store.LateGroups;
import io.stampede.core.store.Lifetime;
import io.stampede.core.store.Store.Need;
import io.stampede.core.store.Store.Ticket;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to load one key on this node. The caller who starts it is its leader. Callers who want the same key
 * meanwhile are its joiners, and wait for its result instead of loading.
 *
 * <pre>
 * ADMITTING --ticketGranted--&gt; TICKETED --loadStarted--&gt; LOADING --awaitCommit--&gt; AWAITING_COMMIT
 *     \--followOtherNode--&gt; FOLLOWING
 *
 * any state --finish--&gt; FINISHED
 * </pre>
 *
 * <p>Only the methods of this class change the state, and it takes no lock. The leader's steps run one after another,
 * but a timer or another node may finish the flight at any moment, so a step that finds it FINISHED changes nothing.
 *
 * <p>A flight takes joiners until it has answered them. That is usually when it finishes, and sooner when its load hangs
 * or a newer flight has stored the key.
 */
final class Flight {

    enum FlightState {
        /** The leader is asking for a ticket and, with a budget, for a permit. */
        ADMITTING,
        /** Another node holds the lease. The flight finishes when that lease ends, and its callers look again. */
        FOLLOWING,
        /** The store has granted the ticket. The leader's other keys may still be waiting for theirs. */
        TICKETED,
        /** The method is running, or its result is being stored. */
        LOADING,
        /** The method ran in a transaction that can write. The leader has the value, and joiners wait for the commit. */
        AWAITING_COMMIT,
        /** The flight has left its table, and its joiners have their answer. */
        FINISHED
    }

    final Ticket ticket;

    /** The index of the key in the leader's request. */
    final int position;

    final KeyState keyState;

    /** The entry that the leader found and that the load is to replace. It may have expired. */
    final @Nullable Entry seen;

    final Need need;
    final FlightGroup group;
    final Thread leader = Thread.currentThread();

    /** Whether the result is for the leader only. Such a flight is in no table, gets no ticket and stores nothing. */
    final boolean unshared;

    /** See {@link PendingKey#innerLayer}. */
    final boolean innerLayer;

    /** The ticket of the flight that this one has {@linkplain TransactionRules#overtakes overtaken}, or 0. */
    final long replaces;

    /** The lifetime of the value that was sent to the store, which may have refused it. Null if none was sent. */
    volatile @Nullable Lifetime written;

    private final Flights table;
    private final boolean startedWithoutThreadState;
    private final AtomicReference<FlightState> state = new AtomicReference<>(FlightState.ADMITTING);
    private final CompletableFuture<Outcome> leaderResult = new CompletableFuture<>();
    private final CompletableFuture<Outcome> joinerResult = new CompletableFuture<>();
    private final CompletableFuture<Outcome> finished = new CompletableFuture<>();

    private volatile Consumer<LoadContext> onAwaitedByLoad = outer -> {};
    private volatile long ticketNumber = Long.MAX_VALUE;
    private volatile @Nullable LoadContext load;
    private volatile long freshUntil = Long.MAX_VALUE;
    private volatile @Nullable Loaded uncommitted;
    private volatile List<String> lateGroupNames = List.of();
    private volatile LateGroups lateGroups = LateGroups.NONE;

    Flight(Flights table, FlightGroup group, PendingKey pending, Need need, long replaces, Ticket ticket) {
        this.table = table;
        this.group = group;
        this.need = need;
        this.replaces = replaces;
        this.ticket = ticket;
        position = pending.position;
        keyState = pending.keyState;
        seen = pending.found;
        unshared = pending.unshared;
        startedWithoutThreadState = pending.lacksThreadState;
        innerLayer = pending.innerLayer;
    }

    /**
     * Sets what to do when a running load begins to wait for this flight through a nested cached call. The flight can
     * borrow that load's permit, and might otherwise wait for a permit that is held until the flight ends.
     */
    void whenAwaitedByLoad(Consumer<LoadContext> action) {
        onAwaitedByLoad = action;
    }

    void awaitedBy(LoadContext outer) {
        onAwaitedByLoad.accept(outer);
    }

    /** Another node is loading the key. The leader waits with the joiners, and all look again when the lease ends. */
    void followOtherNode(CompletionStage<?> leaseEnded) {
        advance(FlightState.ADMITTING, FlightState.FOLLOWING);
        leaderResult.complete(Signal.LEASE_HELD_ELSEWHERE);
        leaseEnded.thenRun(() -> finish(Signal.RETRY));
    }

    void ticketGranted() {
        ticketNumber = table.countTicket();
        advance(FlightState.ADMITTING, FlightState.TICKETED);
    }

    void loadStarted(LoadContext load) {
        this.load = load;
        advance(unshared ? FlightState.ADMITTING : FlightState.TICKETED, FlightState.LOADING);
    }

    /** The method has returned a value that is fresh until this time. A call that begins later must not be given it. */
    void loaded(long freshUntil) {
        this.freshUntil = freshUntil;
    }

    /** The method has ended, and its result or its exception depends on these groups. */
    void dependsOn(List<String> groups) {
        if (!groups.isEmpty()) {
            lateGroupNames = groups;
        }
    }

    List<String> lateGroupNames() {
        return lateGroupNames;
    }

    boolean needsLateFence() {
        return !unshared && !lateGroupNames.isEmpty();
    }

    /** Takes the verdict of the {@link LateFence}. */
    void fenced(LateGroups verdict) {
        lateGroups = verdict;
    }

    LateGroups lateGroups() {
        return lateGroups;
    }

    /** Whether no eviction of a late group can have come between the load's start and a call that began at this time. */
    boolean isCurrentFor(long time) {
        LateGroups verdict = lateGroups;
        return time <= (verdict.isRefused() ? Objects.requireNonNull(load).readsSince() : verdict.checkedAt());
    }

    /** Keeps the value from joiners outside the leader's transaction, until that commits. */
    void awaitCommit(Loaded value) {
        uncommitted = value;
        advance(FlightState.LOADING, FlightState.AWAITING_COMMIT);
    }

    /** Answers the joiners before the flight has finished, and takes no new ones. */
    void releaseJoiners(Signal signal) {
        joinerResult.complete(signal);
    }

    /** Gives the leader their answer. Only the first answer counts. */
    void answerLeader(Outcome outcome) {
        leaderResult.complete(outcome);
    }

    /**
     * Ends the flight. It leaves the table before it answers its joiners, so that a joiner who looks again does not meet
     * it. Calling this twice is harmless, and only the first answer counts.
     */
    void finish(Outcome forJoiners) {
        state.set(FlightState.FINISHED);
        table.remove(this);
        joinerResult.complete(forJoiners);
        finished.complete(Signal.RETRY);
    }

    private void advance(FlightState from, FlightState to) {
        FlightState actual = state.compareAndExchange(from, to);
        if (actual != from && actual != FlightState.FINISHED) {
            throw new IllegalStateException("A flight cannot go from " + actual + " to " + to);
        }
    }

    FlightState state() {
        return state.get();
    }

    Object key() {
        return ticket.address().key();
    }

    CompletableFuture<Outcome> leaderResult() {
        return leaderResult.copy();
    }

    CompletableFuture<Outcome> joinerResult() {
        return joinerResult.copy();
    }

    /** Completes with {@link Signal#RETRY} once the flight has left its table. */
    CompletableFuture<Outcome> finished() {
        return finished.copy();
    }

    boolean takesJoiners() {
        return !joinerResult.isDone();
    }

    /** Whether the flight had no ticket yet when {@link Flights#ticketsGranted} was this number. */
    boolean isTicketedAfter(long ticketsGranted) {
        return ticketNumber > ticketsGranted;
    }

    /** Whether the loaded value is fresh at this time. It is true while there is no value yet. */
    boolean isFreshAt(long time) {
        return time <= freshUntil;
    }

    /** The value that has waited, or still waits, for the leader's commit. It is null for any other flight. */
    @Nullable
    Loaded uncommitted() {
        return uncommitted;
    }

    /** See {@link LoadContext#lacksThreadState}. Only callers who lack theirs too get the result of such a flight. */
    boolean lacksThreadState() {
        LoadContext started = load;
        return started == null ? startedWithoutThreadState : started.lacksThreadState();
    }

    /** Null until the method has been called. */
    @Nullable
    LoadContext load() {
        return load;
    }

    /** Whether the method is running, and has been for at least so long. */
    boolean hasRunFor(long nanos, long now) {
        LoadContext running = load;
        return running != null && !running.hasEnded() && now - running.began() >= nanos;
    }
}
