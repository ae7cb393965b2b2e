package io.stampede.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.stampede.core.policy.SetupException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class LifecycleStatesTest {

    private final List<String> events = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Boolean> firstHeartbeat = new CompletableFuture<>();
    private final CompletableFuture<Boolean> lastCommands = new CompletableFuture<>();
    private final Queue<SetupException> problems = new ArrayDeque<>();
    private final Lifecycle.Joinable node = new Lifecycle.Joinable() {
        @Override
        public CompletableFuture<?> join() {
            events.add("begin");
            return firstHeartbeat;
        }

        @Override
        public Optional<SetupException> check() {
            return Optional.ofNullable(problems.poll());
        }

        @Override
        public void leave() {
            events.add("ending");
            lastCommands.join();
            events.add("ended");
        }
    };
    private final Lifecycle lifecycle = new Lifecycle(true);

    @BeforeEach
    void makeTheNode() {
        lifecycle.manage(node);
    }

    @Test
    void aCallStartsTheNodeEarlyAndTheApplicationsStartChecksIt() {
        firstHeartbeat.complete(true);
        lastCommands.complete(true);
        problems.add(new SetupException("Refused.", "Mend it."));

        lifecycle.used();
        lifecycle.used();
        assertThat(events).containsExactly("begin");
        assertThat(lifecycle.isStarted()).isFalse();

        assertThatThrownBy(lifecycle::start).isInstanceOf(SetupException.class);
        lifecycle.used();
        assertThat(events).containsExactly("begin", "ending", "ended");
    }

    @Test
    void noCallStartsTheNodeAfterAStopOrBeforeACheckpoint() {
        firstHeartbeat.complete(true);
        Lifecycle stopped = new Lifecycle(true);
        stopped.stop();

        for (Lifecycle each : List.of(stopped, new Lifecycle(false))) {
            each.manage(node);
            each.used();
        }

        assertThat(events).isEmpty();
    }

    @Test
    void aNodeThatIsMadeAfterTheStartIsTriedUntilItHasPassedItsChecksOnce() {
        firstHeartbeat.complete(true);
        lastCommands.complete(true);
        problems.add(new SetupException("Refused.", "Mend it."));
        Lifecycle started = new Lifecycle(true);
        started.start();

        assertThatThrownBy(() -> started.manage(node)).isInstanceOf(SetupException.class);
        started.manage(node);
        started.failedCheck();
        started.manage(node);

        assertThat(events).containsExactly("begin", "ending", "ended", "begin", "ending", "ended");
        assertThat(started.isStarted()).isTrue();
        assertThat(started.isStopped()).isTrue();
    }

    @Test
    void repeatedCallsDoTheWorkOnce() {
        firstHeartbeat.complete(true);
        lastCommands.complete(true);

        lifecycle.stop();
        lifecycle.start();
        lifecycle.start();
        lifecycle.stop();
        lifecycle.stop();

        assertThat(events).containsExactly("begin", "ending", "ended");
        assertThat(lifecycle.isStopped()).isTrue();
    }

    @Test
    void everyStartWaitsForTheFirstHeartbeat() throws InterruptedException {
        Thread first = waiting(lifecycle::start);
        Thread second = waiting(lifecycle::start);

        firstHeartbeat.complete(true);

        first.join();
        second.join();
        assertThat(events).containsExactly("begin");
    }

    @Test
    void aStopDuringAStartLetsItFinish() throws InterruptedException {
        lastCommands.complete(true);
        Thread starter = waiting(lifecycle::start);
        Thread stopper = waiting(lifecycle::stop);
        assertThat(events).containsExactly("begin");

        firstHeartbeat.complete(true);

        starter.join();
        stopper.join();
        assertThat(events).containsExactly("begin", "ending", "ended");
    }

    @Test
    void callsDuringAStopWaitForItsEnd() throws InterruptedException {
        firstHeartbeat.complete(true);
        lifecycle.start();
        List<Thread> callers = List.of(waiting(lifecycle::stop), waiting(lifecycle::stop), waiting(lifecycle::start));
        assertThat(events).containsExactly("begin", "ending");

        lastCommands.complete(true);

        for (Thread caller : callers) {
            caller.join();
        }
        assertThat(events).containsExactly("begin", "ending", "ended", "begin");
        assertThat(lifecycle.isStopped()).isFalse();
    }

    @Test
    void aStopThatFailsDoesNotBlockTheNextStart() {
        firstHeartbeat.complete(true);
        lastCommands.cancel(false);
        lifecycle.start();
        assertThatIllegalStateException().isThrownBy(lifecycle::stop);

        lifecycle.start();

        assertThat(events).containsExactly("begin", "ending", "begin");
    }

    /** Returns once the call waits for a future. A thread that waits for a monitor is {@code BLOCKED} instead. */
    private static Thread waiting(Runnable call) {
        Thread thread = new Thread(call);
        thread.setDaemon(true);
        thread.start();
        await("the call waits")
                .pollInterval(Duration.ofMillis(1))
                .until(() -> thread.getState() == Thread.State.WAITING);
        return thread;
    }
}
