package io.stampede.engine;

import io.stampede.store.Entry;
import io.stampede.store.KeyState;
import io.stampede.store.Store.Need;
import io.stampede.store.Store.Ticket;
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
 * {@link LoadAdmission} writes the volatile fields.
 */
final class Flight {

    final Ticket ticket;
    final int position;
    final KeyState keyState;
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
    volatile Consumer<LoadContext> borrower = waiter -> {};

    /** The ticket of the flight that this one overtook, or 0. */
    volatile long replaces;

    /** Its place in {@link Flights#order()} when its ticket came; later than any until then. */
    volatile long ticketed = Long.MAX_VALUE;

    /** When its value stops being fresh, once it has one. A call that begins later has no right to it. */
    volatile long freshUntil = Long.MAX_VALUE;

    /** What it loaded, while that waits for its transaction's commit. */
    volatile Outcome.@Nullable Loaded uncommitted;

    private volatile @Nullable LoadContext load;

    Flight(PendingKey pending, Need need, @Nullable Transaction transaction) {
        this.ticket = Ticket.random(pending.address);
        this.position = pending.position;
        this.keyState = pending.keyState;
        this.seen = pending.held;
        this.alone = pending.alone;
        this.need = need;
        this.transaction = transaction;
    }

    Object key() {
        return ticket.address().key();
    }

    @Nullable
    LoadContext load() {
        return load;
    }

    void offer(LoadContext waiter) {
        borrower.accept(waiter);
    }

    void begin(LoadContext load) {
        this.load = load;
    }

    /** Whether its method has been running for at least so long. */
    boolean hasRunFor(long nanos, long now) {
        LoadContext running = load;
        return running != null && !running.hasEnded() && now - running.began() >= nanos;
    }
}
