package io.stampede.redis.client;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.concurrent.Futures;
import io.stampede.fixture.ManualTime;
import io.stampede.redis.partition.Partitions;
import io.stampede.redis.protocol.Command;
import io.stampede.redis.protocol.KeyLayout;
import io.stampede.redis.protocol.Reply;
import io.stampede.redis.protocol.Script;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Timeouts and reconnection on fake time. A timeout is ten ticks. */
class CommandExecutorTest {

    private static final class FakeConnection implements RedisDriver.Connection {

        final List<CompletableFuture<List<?>>> unanswered = new ArrayList<>();
        volatile boolean closed;

        @Override
        public CompletableFuture<List<?>> run(Command command) {
            CompletableFuture<List<?>> reply = new CompletableFuture<>();
            unanswered.add(reply);
            return reply;
        }

        void answerOldest() {
            unanswered.remove(0).complete(List.of(1L));
        }

        @Override
        public void publish(String channel, String message) {}

        @Override
        public void close() {
            closed = true;
        }
    }

    private final List<FakeConnection> forCommands = new CopyOnWriteArrayList<>();
    private final List<FakeConnection> forHeartbeats = new CopyOnWriteArrayList<>();

    private final RedisDriver driver = new RedisDriver() {
        @Override
        public boolean isCluster() {
            return false;
        }

        @Override
        public Connection connect() {
            return open(forCommands);
        }

        @Override
        public Connection connectForHeartbeats() {
            return open(forHeartbeats);
        }

        private Connection open(List<FakeConnection> opened) {
            FakeConnection connection = new FakeConnection();
            opened.add(connection);
            return connection;
        }

        @Override
        public Subscription subscribe(List<String> channels, Consumer<String> listener, Runnable onGap) {
            throw new UnsupportedOperationException();
        }
    };

    private final ManualTime time = new ManualTime();
    private final KeyLayout layout = new KeyLayout("shop", false);
    private final Partitions partitions = new Partitions(1, List::of, time);
    private final CommandExecutor executor =
            new CommandExecutor(driver, layout, ofMillis(250), partitions, time, () -> 0.5);

    @BeforeEach
    void goOnline() {
        executor.connect().join();
        partitions.of(0).heartbeatAnswered();
        partitions.of(0).backlogReplayed();
    }

    @Test
    void aTimeoutFailsOnlyItsCommandAndHoldsUpNoHeartbeat() {
        CompletableFuture<Reply> read = executor.call(read());
        CompletableFuture<Reply> heartbeat = executor.sendHeartbeat(read(), ofMillis(0));
        forHeartbeats.get(0).answerOldest();
        assertThat(heartbeat).isCompleted();

        tick(10);
        assertThat(read).isNotDone();
        tick(1);

        assertThat(Futures.failureOf(read)).isInstanceOf(TimeoutException.class);
        assertThat(partitions.isOnline()).isTrue();
    }

    @Test
    void timeBehindCommandsThatAreAnsweredCountsOnlyBeyondEightTimeouts() {
        List<CompletableFuture<Reply>> reads =
                Stream.generate(() -> executor.call(read())).limit(10).toList();

        for (int i = 0; i < 8; i++) {
            tick(9);
            forCommands.get(0).answerOldest();
        }
        tick(8);
        assertThat(reads.subList(0, 8)).allMatch(read -> read.isDone() && !read.isCompletedExceptionally());
        assertThat(reads.get(9)).isNotDone();
        tick(1);

        assertThat(reads.get(9)).isCompletedExceptionally();
    }

    @Test
    void aCommandThatANewPrimaryRefusesIsSentAgainUntilItsTimeIsUp() {
        CompletableFuture<Reply> first = executor.call(read());
        CompletableFuture<Reply> second = executor.call(read());
        List<CompletableFuture<List<?>>> unanswered = forCommands.get(0).unanswered;

        for (int i = 0; i < 11; i++) {
            assertThat(unanswered).hasSize(2);
            assertThat(second).isNotDone();
            unanswered.remove(0).complete(List.of(-1L));
            unanswered.remove(0).complete(List.of(-1L));
            tick(1);
            assertThat(partitions.wantsHeartbeat()).as("tick %d", i).isEqualTo(i == 0 || i == 10);
        }

        assertThat(List.of(first, second)).allMatch(CompletableFuture::isCompletedExceptionally);
        assertThat(partitions.of(0).isStalled()).isFalse();
    }

    @Test
    void aPartitionIsStalledFromATimeoutUntilTheNextAnswer() {
        executor.call(read());
        tick(10);
        assertThat(partitions.of(0).isStalled()).isFalse();
        tick(1);
        assertThat(partitions.of(0).isStalled()).isTrue();

        forCommands.get(0).answerOldest();

        assertThat(partitions.of(0).isStalled()).isFalse();
    }

    @Test
    void answersToLaterCommandsGainNoTime() {
        CompletableFuture<Reply> lost = executor.call(read());
        executor.call(read());
        tick(9);
        forCommands.get(0).unanswered.get(1).complete(List.of(1L));

        tick(2);

        assertThat(lost).isCompletedExceptionally();
    }

    @Test
    void aConnectionThatStaysSilentIsReplacedAlone() {
        executor.call(read());

        tick(32);

        assertThat(forCommands.get(0).closed).isTrue();
        assertThat(forHeartbeats.get(0).closed).isFalse();
    }

    @Test
    void aConnectionThatAnswersLateOrWithAnErrorIsKept() {
        executor.call(read());
        tick(20);
        forCommands.get(0).answerOldest();
        executor.call(read());
        forCommands
                .get(0)
                .unanswered
                .get(0)
                .completeExceptionally(new IllegalStateException("OOM command not allowed"));

        tick(100);

        assertThat(forCommands.get(0).closed).isFalse();
    }

    @Test
    void newConnectionsComeEverLessOftenUntilOneAnswers() {
        List<Integer> pauses = new ArrayList<>();
        for (int i = 0; i < 6; i++) {
            pauses.add(millisUntilReplaced());
        }
        assertThat(pauses).containsExactly(125, 250, 500, 1000, 1750, 1750);

        executor.sendHeartbeat(read(), ofMillis(0));
        forHeartbeats.get(6).answerOldest();
        assertThat(millisUntilReplaced()).isZero();
    }

    private int millisUntilReplaced() {
        int opened = forHeartbeats.size();
        for (int millis = 0; ; millis += 25) {
            executor.reconnect(0);
            executor.connect().join();
            if (forHeartbeats.size() > opened) {
                return millis;
            }
            time.advance(ofMillis(25));
        }
    }

    private Command read() {
        return new Command(Script.READ, 0).key(layout.entry("products", 1).key());
    }

    private void tick(int times) {
        for (int i = 0; i < times; i++) {
            time.advance(executor.tickLength());
            executor.tick();
        }
    }
}
