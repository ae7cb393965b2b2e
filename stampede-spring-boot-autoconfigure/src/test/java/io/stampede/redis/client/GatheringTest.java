package io.stampede.redis.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.concurrent.Futures;
import io.stampede.fixture.ManualTime;
import io.stampede.redis.partition.Partition;
import io.stampede.redis.partition.Partitions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** An item is a number, which is also its size in bytes. Its answer is its negative. */
class GatheringTest {

    private record Sent(List<Integer> items, CompletableFuture<List<Integer>> reply) {

        void answer() {
            reply.complete(items.stream().map(item -> -item).toList());
        }
    }

    private final List<Sent> sent = new ArrayList<>();
    private final List<Gathering<?, ?>> dueAtTick = new ArrayList<>();
    private final Partition partition = new Partitions(1, List::of, new ManualTime()).of(0);
    private final Gathering<Integer, Integer> gathering =
            new Gathering<>(partition, this::record, item -> item, 100, dueAtTick::add);

    @Test
    void aLoneCallerNeverWaits() {
        for (int i = 0; i < 5; i++) {
            CompletableFuture<List<Integer>> answer = send(i);
            sent.get(i).answer();
            assertThat(answer).isCompletedWithValue(List.of(-i));
        }
    }

    @Test
    void callersWhoComeWhileACommandIsUnderWayShareTheNext() {
        keepBusy();
        List<CompletableFuture<List<Integer>>> answers = List.of(send(3), send(4, 5), send(6));
        assertThat(sent).hasSize(1);

        sent.get(0).answer();
        assertThat(answers).noneMatch(CompletableFuture::isDone);
        sent.get(1).answer();

        assertThat(answers).map(CompletableFuture::join).containsExactly(List.of(-3), List.of(-4, -5), List.of(-6));
    }

    @Test
    void nobodyWaitsBeyondTheNextTick() {
        keepBusy();
        send(3);

        dueAtTick.forEach(Gathering::tick);

        assertThat(sent.get(1).items).containsExactly(3);
    }

    @Test
    void aFailureReachesOnlyTheCallersOfItsCommand() {
        keepBusy();
        CompletableFuture<List<Integer>> waiting = send(3);
        RuntimeException failure = new IllegalStateException();

        sent.get(0).reply.completeExceptionally(new IllegalArgumentException());
        assertThat(waiting).isNotDone();
        sent.get(1).reply.completeExceptionally(failure);

        assertThat(Futures.failureOf(waiting)).isSameAs(failure);
    }

    @Test
    void aCommandKeepsToItsLimitsButDividesNoCaller() {
        keepBusy();
        send(60);
        send(60, 60);
        IntStream.range(0, 70).forEach(unused -> send(0));

        sent.get(0).answer();

        assertThat(sent.subList(1, sent.size()))
                .map(command -> command.items.size())
                .containsExactly(1, 2, 64, 6);
    }

    @Test
    void aDistantRedisGetsMoreCommandsAtOnce() {
        long roundTrip = Duration.ofMillis(10).toNanos();
        long later = Duration.ofSeconds(2).toNanos();
        partition.clock().observe(1, 0, roundTrip);
        partition.clock().observe(1, later, later + roundTrip);

        IntStream.range(0, 50).forEach(unused -> send(1));

        assertThat(sent).hasSize(41);
    }

    private void keepBusy() {
        send(1);
    }

    private CompletableFuture<List<Integer>> send(Integer... items) {
        return gathering.send(List.of(items));
    }

    private CompletableFuture<List<Integer>> record(List<Integer> items) {
        Sent command = new Sent(items, new CompletableFuture<>());
        sent.add(command);
        return command.reply;
    }
}
