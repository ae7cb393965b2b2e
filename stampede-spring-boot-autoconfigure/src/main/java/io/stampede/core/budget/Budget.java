package io.stampede.core.budget;

import io.stampede.core.concurrent.SerialTask;
import io.stampede.core.concurrent.Time;
import io.stampede.core.policy.Limits;
import io.stampede.core.policy.Rate;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntSupplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Hands out an upstream's permits on this node. A permit is the right to run one load.
 *
 * <p>Requests wait in one {@link PermitQueue}, and are answered in <em>rounds</em>, of which one runs at a time. In a round
 * the {@link AutomaticLimit}, if there is one, says how many loads may run. The {@link Allowance} then grants as many of
 * those as the declared concurrency and rate allow. The class has no lock of its own.
 */
public final class Budget {

    /** Who asks for a permit. Only callers wait. The others have a value to serve, and are refused if none is spare. */
    public enum Priority {
        /** A caller who holds a pooled connection. The pool bounds such callers, so an automatic limit lets them pass. */
        CALLER_WITH_CONNECTION,
        CALLER,
        /** The refresh of a value that a caller has just read. It may exceed a limit that has merely not grown yet. */
        REFRESH,
        /** A load that nobody has asked for, as of a key that is kept warm. */
        SPARE,
        /** The reload of an overdue value. Such loads get half of this node's share, and leave the rest to callers. */
        RELOAD;

        public boolean waits() {
            return this == CALLER_WITH_CONNECTION || this == CALLER;
        }
    }

    private final Limits limits;
    private final @Nullable AutomaticLimit automatic;
    private final PermitQueue queue;
    private final SerialTask rounds = new SerialTask(this::round);
    private volatile Allowance allowance;
    private volatile IntSupplier nodes = () -> 1;

    public Budget(Limits limits, Time time) {
        this.limits = limits;
        allowance = new FixedAllowance(this, time);
        automatic = limits.automatic() ? new AutomaticLimit(this, time) : null;
        queue = new PermitQueue(
                limits, time, this::queueChanged, automatic == null ? UnaryOperator.identity() : automatic::watch);
    }

    /**
     * Asks for a permit. The answer is empty if the queue is full or, for a request that does not wait, if no permit is
     * spare. Cancelling the future withdraws the request.
     *
     * @param arrival when the call began, which is its place in the queue
     */
    public CompletableFuture<Optional<Permit>> acquire(Priority priority, long arrival) {
        if (automatic != null) {
            int allowed = automatic.allowed();
            Optional<Permit> free = isDeclared() ? Optional.empty() : takeNow(priority, allowed);
            if (free.isPresent()) {
                return CompletableFuture.completedFuture(free);
            }
            if (!priority.waits() && running() >= allowed) {
                automatic.refusedSpare();
                return CompletableFuture.completedFuture(Optional.empty());
            }
        }
        if (priority.waits()) {
            return queue.join(automatic == null ? Priority.CALLER : priority, arrival);
        }
        return queue.askForSpare(priority, limit(), nodes.getAsInt());
    }

    /**
     * Completes when a round has considered all requests so far. That takes a round trip if the budget spans a fleet. A
     * request that is still unanswered then has to wait for other loads.
     */
    public CompletableFuture<Boolean> requestsConsidered() {
        return queue.requestsConsidered();
    }

    /** With nothing declared, a permit that the automatic limit allows needs no round. */
    private Optional<Permit> takeNow(Priority priority, int allowed) {
        return switch (priority) {
            case CALLER_WITH_CONNECTION -> queue.takeNow(Integer.MAX_VALUE, true);
            case CALLER, SPARE -> queue.takeNow(allowed, false);
            case REFRESH -> isKnownLimit() ? queue.takeNow(allowed, false) : queue.takeNow(allowed + 2 * limit(), true);
            case RELOAD -> Optional.empty();
        };
    }

    /** Withdraws a request, or releases its permit if that has come. Calling this twice is harmless. */
    public static void giveUp(CompletableFuture<Optional<Permit>> request) {
        if (!request.cancel(false)) {
            request.join().ifPresent(Permit::release);
        }
    }

    private void queueChanged() {
        allowance.queueChanged();
        rounds.request();
    }

    /** Asks for a round, because more may be allowed now. The round may run on this thread, so hold no lock. */
    public void requestRound() {
        rounds.request();
    }

    private CompletableFuture<?> round() {
        if (automatic == null) {
            return allowance.grant(Limits.MAX_CONCURRENCY);
        }
        int running = running();
        int queued = queued();
        int room = automatic.allowed(running, queued, queue.oldestArrival()) - running;
        int most = Math.max(room, queue.queuedWithConnection());
        return allowance.grant(most).thenRun(() -> {
            int left = queued();
            if (most > 0 && left > 0 && left <= queued - most) {
                // The automatic limit may allow more once it knows who is first in the queue now.
                requestRound();
            }
        });
    }

    /** Makes the declared concurrency and rate those of a whole fleet. */
    public void use(Allowance shared) {
        allowance = shared;
    }

    public void isSharedBy(IntSupplier nodes) {
        this.nodes = nodes;
    }

    /** Counts a load that runs on an unrelated load's permit against the rate, or returns false if that is used up. */
    public boolean countAgainstRate() {
        Rate rate = limits.rate();
        return rate == null || queue.countAgainst(allowance.quota(rate.loads()));
    }

    /** Whether a concurrency or a rate is declared, which must never be exceeded. */
    public boolean isDeclared() {
        return automatic == null || limits.rate() != null;
    }

    /** Whether the limit stands for what the upstream can take. An automatic one may merely not have grown yet. */
    public boolean isKnownLimit() {
        return isDeclared() || (automatic != null && automatic.isCongested());
    }

    /** The most loads at a time that are allowed now, over all the nodes that share this budget. */
    public int limit() {
        return automatic == null ? limits.concurrency() : automatic.limit();
    }

    public Limits declared() {
        return limits;
    }

    public @Nullable AutomaticLimit automatic() {
        return automatic;
    }

    /** Only for this budget's {@link Allowance}. */
    public PermitQueue queue() {
        return queue;
    }

    /** The permits that this node holds. */
    public int running() {
        return queue.running();
    }

    public int queued() {
        return queue.queued();
    }

    /** The right to run one load. */
    @FunctionalInterface
    public interface Permit {

        /** The permit of a load that no budget limits. */
        Permit NONE = () -> {};

        /** Only the first call counts, so that cleaning up after a failure need not know how far the load came. */
        void release();

        /** Says that the method is about to be called. */
        default void loadBegins() {}

        /** Says how the load went, before the permit is released. Only the first call counts. */
        default void loadEnded(Ending ending) {}
    }

    /** What a load has shown of its upstream. */
    public enum Ending {
        /** The method returned. */
        RETURNED,
        /** The method threw, and the upstream may be the cause. */
        FAILED,
        /** The method has run for {@code load-timeout}, and is still running. */
        HUNG,
        /** The method threw for a reason that says nothing of how busy the upstream is, such as an unknown id. */
        INCONCLUSIVE
    }
}
