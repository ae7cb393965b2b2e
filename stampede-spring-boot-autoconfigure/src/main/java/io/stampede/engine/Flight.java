package io.stampede.engine;

import io.stampede.engine.Store.Need;
import io.stampede.engine.Store.Ticket;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One attempt at one key on this node. One caller leads it, and others may join.
 *
 * <pre>
 * boarded --&gt; (waits for a permit) --&gt; ticketed --&gt; loading --&gt; (held for a commit) --&gt; landed
 *    \--&gt; watches another node's lease --&gt; landed
 * </pre>
 *
 * It takes joiners until {@link #shared} completes, which may be before it lands: when it hangs, say. Only the leader's
 * {@link Lead} writes the volatile fields.
 */
final class Flight {

    final Ticket ticket;
    final int position;
    final Slot slot;
    final @Nullable Entry seen;
    final Need need;
    final @Nullable Transaction transaction;
    final Thread leader = Thread.currentThread();

    /** In no table and with no ticket: its result is the leader's alone. */
    final boolean alone;

    /** What the leader gets. */
    final CompletableFuture<Outcome> own = new CompletableFuture<>();

    /** What joiners get. */
    final CompletableFuture<Outcome> shared = new CompletableFuture<>();

    /** Completes when it has left the table. */
    final CompletableFuture<Outcome> landed = new CompletableFuture<>();

    /** What it could do with the permits of a load that waits for it. */
    volatile Consumer<Load> borrower = waiter -> {};

    /** The ticket of the flight that this one overtook, or 0. */
    volatile long replaces;

    /** Its place in {@link Flights#order()} when its ticket came; later than any until then. */
    volatile long ticketed = Long.MAX_VALUE;

    /** When its value stops being fresh, once it has one. A call that begins later has no right to it. */
    volatile long freshUntil = Long.MAX_VALUE;

    /** What it loaded, while that waits for its transaction's commit. */
    volatile Outcome.@Nullable Loaded uncommitted;

    private volatile @Nullable Load load;

    Flight(Want want, Need need, @Nullable Transaction transaction) {
        this.ticket = Ticket.random(want.address);
        this.position = want.position;
        this.slot = want.slot;
        this.seen = want.held;
        this.alone = want.alone;
        this.need = need;
        this.transaction = transaction;
    }

    Object key() {
        return ticket.address().key();
    }

    @Nullable
    Load load() {
        return load;
    }

    void offer(Load waiter) {
        borrower.accept(waiter);
    }

    void begin(Load load) {
        this.load = load;
    }

    /** Whether its method has been running for at least so long. */
    boolean hasRunFor(long nanos, long now) {
        Load running = load;
        return running != null && !running.hasEnded() && now - running.began() >= nanos;
    }
}
