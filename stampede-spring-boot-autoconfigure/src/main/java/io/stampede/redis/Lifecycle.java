package io.stampede.redis;

import io.stampede.core.concurrent.Futures;
import io.stampede.core.policy.SetupException;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Decides when this application's node is in the fleet, however many threads ask and however often. The node is made
 * only when the first cache needs Redis, which may be before or after the application starts.
 *
 * <pre>
 * NEW                    --a cache is used--&gt;                          EARLY
 * NEW, EARLY, STOPPED    --start--&gt;                                    RUNNING, or OUTSIDE if there is no node yet
 * OUTSIDE                --start, or a cache needs a node anew--&gt;      RUNNING
 * EARLY, RUNNING         --stop--&gt;                      STOPPING --&gt;   STOPPED
 * RUNNING                --the node fails a check--&gt;    STOPPING --&gt;   OUTSIDE
 * NEW, OUTSIDE           --stop--&gt;                                     STOPPED
 * </pre>
 *
 * <p>A call returns only when the node has got where it asked, even if another thread does the work. The monitor covers
 * the state, and nobody waits for Redis while holding it. The monitor of {@link Heartbeat} is taken inside it.
 */
public final class Lifecycle {

    /** What is started and stopped. No two joins or leaves overlap. */
    interface Joinable {

        /** Begins to join the fleet without blocking, and returns a future for the first heartbeat. */
        CompletableFuture<?> join();

        /** Finds a reason why the node that has just joined must not go on. It may block. */
        Optional<SetupException> check();

        /** Leaves the fleet, and may block. */
        void leave();
    }

    private enum LifecycleState {
        /** The application has not started, and the node has not joined. */
        NEW,
        /** The application has not started, but a bean has used a cache while it was being created. */
        EARLY,
        /** The application runs, and the node is in the fleet. */
        RUNNING,
        /** The application runs, but no cache has needed Redis yet, or the node has failed a check. */
        OUTSIDE,
        STOPPING,
        STOPPED
    }

    private static final Set<LifecycleState> UNTIL_STOPPED =
            EnumSet.of(LifecycleState.NEW, LifecycleState.EARLY, LifecycleState.RUNNING);
    private static final Set<LifecycleState> STARTED = EnumSet.of(LifecycleState.RUNNING, LifecycleState.OUTSIDE);

    private final boolean startsOnUse;
    private volatile LifecycleState state = LifecycleState.NEW;

    /** Whether the node has ever passed its checks. */
    private volatile boolean accepted;

    private @Nullable Joinable member;
    private LifecycleState afterStopping = LifecycleState.STOPPED;

    /** Completes when the latest join or leave is over. */
    private CompletableFuture<?> transition = Futures.DONE;

    /** @param startsOnUse whether a call that comes before {@link #start} may make the node join */
    public Lifecycle(boolean startsOnUse) {
        this.startsOnUse = startsOnUse;
    }

    /**
     * Joins the fleet, if there is a node. It waits a few seconds at most to learn whether Redis is there.
     *
     * @throws SetupException if Redis can never serve this node, or if running nodes divide the keys differently
     */
    public void start() {
        joinFrom(EnumSet.allOf(LifecycleState.class), LifecycleState.RUNNING).ifPresent(this::check);
    }

    /** Takes charge of the node, and starts it as {@link #start} does if the application runs. It may be repeated. */
    void manage(Joinable node) {
        synchronized (this) {
            member = node;
        }
        if (!accepted) {
            joinFrom(STARTED, LifecycleState.RUNNING).ifPresent(this::check);
        }
    }

    /** Reports a call that needs Redis. If it comes during start-up, it waits for the first heartbeat. */
    void used() {
        if (startsOnUse && !accepted) {
            joinFrom(UNTIL_STOPPED, LifecycleState.EARLY);
        }
    }

    /** Returns the node once it has joined. Returns nothing if there is none, or if the state is not one of these. */
    private Optional<Joinable> joinFrom(Set<LifecycleState> states, LifecycleState next) {
        while (true) {
            Joinable node;
            boolean stopping;
            CompletableFuture<?> awaited;
            synchronized (this) {
                node = member;
                if (!states.contains(state)) {
                    return Optional.empty();
                }
                if (node == null) {
                    state = next == LifecycleState.RUNNING ? LifecycleState.OUTSIDE : state;
                    return Optional.empty();
                }
                stopping = state == LifecycleState.STOPPING;
                if (!stopping && state != LifecycleState.RUNNING) {
                    transition = state == LifecycleState.EARLY ? transition : node.join();
                    state = next;
                }
                awaited = transition;
            }
            awaited.join();
            if (!stopping) {
                return Optional.of(node);
            }
        }
    }

    private void check(Joinable node) {
        node.check().ifPresent(problem -> {
            failedCheck();
            throw problem;
        });
        accepted = true;
    }

    /** Gives up the node's leases and permits, then disconnects. Calls go on working, offline. */
    public void stop() {
        leave(LifecycleState.STOPPED);
    }

    /** Takes the node out of the fleet as {@link #stop} does, although the application goes on. */
    void failedCheck() {
        leave(LifecycleState.OUTSIDE);
    }

    private void leave(LifecycleState next) {
        CompletableFuture<Boolean> left = new CompletableFuture<>();
        CompletableFuture<?> previous;
        Joinable leaving;
        synchronized (this) {
            previous = transition;
            leaving = state == LifecycleState.EARLY || state == LifecycleState.RUNNING ? member : null;
            if (leaving != null) {
                state = LifecycleState.STOPPING;
                afterStopping = next;
                transition = left;
            } else if (next == LifecycleState.STOPPED) {
                state = state == LifecycleState.STOPPING ? state : next;
                afterStopping = next;
            }
        }
        // A join is allowed to finish first, or the threads that wait for its heartbeat would never be released.
        previous.join();
        if (leaving != null) {
            try {
                leaving.leave();
            } finally {
                synchronized (this) {
                    state = afterStopping;
                }
                left.complete(true);
            }
        }
    }

    /** Whether the application has been started, and not stopped since. */
    public boolean isStarted() {
        return STARTED.contains(state);
    }

    /** Whether the node is out of the fleet, other than because the application has yet to start. */
    boolean isStopped() {
        LifecycleState now = state;
        return now == LifecycleState.STOPPED || now == LifecycleState.OUTSIDE;
    }
}
