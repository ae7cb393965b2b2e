package io.stampede.core.load;

import static io.stampede.core.load.Flight.FlightState.ADMITTING;
import static io.stampede.core.load.Flight.FlightState.AWAITING_COMMIT;
import static io.stampede.core.load.Flight.FlightState.FINISHED;
import static io.stampede.core.load.Flight.FlightState.FOLLOWING;
import static io.stampede.core.load.Flight.FlightState.LOADING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.stampede.UpstreamBusyException;
import io.stampede.core.cache.Transaction;
import io.stampede.core.load.Flights.JoinResult;
import io.stampede.core.load.Outcome.Loaded;
import io.stampede.core.load.Outcome.Signal;
import io.stampede.core.store.Address;
import io.stampede.core.store.KeyState;
import io.stampede.core.store.Store.Need;
import io.stampede.fixture.ManualTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** Flights and their table, on fake time. */
class FlightsTest {

    private final ManualTime time = new ManualTime();
    private final TestEngine engine = new TestEngine(time, "ttl=10m", "load-timeout=30s", "max-wait=90s");

    @Test
    void joinersGetTheLeadersValue() {
        var calls = List.of(engine.read(1), engine.read(1), engine.read(1));
        assertThat(engine.flightStates()).containsExactly(LOADING);

        engine.loads.get(0).complete("v1");

        assertThat(calls).allSatisfy(call -> assertThat(call).isCompletedWithValue("v1"));
        assertThat(engine.flightStates()).isEmpty();
    }

    @Test
    void joinersGetTheLeadersException() {
        var calls = List.of(engine.read(1), engine.read(1));
        Exception failure = new Exception();

        engine.loads.get(0).completeExceptionally(failure);

        assertThat(calls)
                .allSatisfy(call -> assertThat(call.handle((value, thrown) -> thrown.getCause()))
                        .isCompletedWithValue(failure));
        assertThat(engine.loads).hasSize(1);
    }

    @Test
    void aFlightWaitsForAPermitAndAnEvictionMeanwhileWastesNoLoad() {
        engine.read(1);
        engine.read(2);
        var queued = engine.read(3);
        assertThat(engine.flightStates()).containsExactlyInAnyOrder(LOADING, LOADING, ADMITTING);
        engine.evict(3);

        engine.loads.get(0).complete("1");
        engine.loads.get(2).complete("3");

        assertThat(List.of(queued, engine.read(3)))
                .allSatisfy(call -> assertThat(call).isCompletedWithValue("3"));
    }

    @Test
    void callersAfterEvictionsStartASecondFlightButNeverAThird() {
        var first = engine.read(1);
        engine.evict(1);
        var second = engine.read(1);
        engine.evict(1);
        var third = engine.read(1);
        assertThat(engine.flightStates()).containsExactly(LOADING, LOADING);

        engine.loads.get(0).complete("v1");
        engine.loads.get(1).complete("v2");
        engine.loads.get(2).complete("v3");

        assertThat(List.of(first, second, third)).map(call -> call.getNow(null)).containsExactly("v1", "v2", "v3");
    }

    @Test
    void oneJoinerTakesOverFromAHungLoadAndTheRestGiveUpAtMaxWait() {
        engine.read(1);
        engine.read(1);
        engine.read(1);

        time.advance(Duration.ofSeconds(29));
        assertThat(engine.loads).hasSize(1);
        time.advance(Duration.ofSeconds(2));
        assertThat(engine.loads).hasSize(2);
        var late = engine.read(1);
        time.advance(Duration.ofSeconds(91));

        assertThat(engine.loads).hasSize(2);
        assertThat(late.handle((value, thrown) -> thrown.getCause()).getNow(null))
                .isInstanceOf(UpstreamBusyException.class);
    }

    @Test
    void aValueFromAWritingTransactionReachesJoinersAtTheCommit() {
        WritingTransaction transaction = new WritingTransaction();
        var leader = engine.read(1, transaction);
        var joiner = engine.read(1);
        engine.loads.get(0).complete("v1");

        assertThat(engine.flightStates()).containsExactly(AWAITING_COMMIT);
        assertThat(List.of(leader, engine.read(1, transaction)))
                .allSatisfy(call -> assertThat(call).isCompletedWithValue("v1"));
        assertThat(joiner).isNotDone();
        transaction.end(true);

        assertThat(joiner).isCompletedWithValue("v1");
        assertThat(engine.loads).hasSize(1);
    }

    @Test
    void joinersLoadForThemselvesAfterARollbackOrASlowCommit() {
        WritingTransaction rolledBack = new WritingTransaction();
        engine.read(1, rolledBack);
        engine.read(2, new WritingTransaction());
        var joiners = List.of(engine.read(1), engine.read(2));
        List.copyOf(engine.loads).forEach(load -> load.complete("uncommitted"));

        rolledBack.end(false);
        assertThat(engine.loads).hasSize(3);
        time.advance(Duration.ofMillis(1001));
        assertThat(engine.loads).hasSize(4);
        List.copyOf(engine.loads).forEach(load -> load.complete("committed"));

        assertThat(joiners).allSatisfy(call -> assertThat(call).isCompletedWithValue("committed"));
    }

    @Test
    void aLongTransactionGetsItsOwnLoadAgainUntilItIsEvictedOrExpires() {
        WritingTransaction transaction = new WritingTransaction();
        engine.read(1, transaction);
        engine.read(2, transaction);
        engine.loads.forEach(load -> load.complete("own"));

        time.advance(Duration.ofMinutes(9));
        assertThat(engine.read(1, transaction)).isCompletedWithValue("own");
        assertThat(engine.loads).hasSize(2);

        engine.evict(2);
        var evicted = engine.read(2, transaction);
        engine.loads.get(2).complete("after the eviction");
        time.advance(Duration.ofMinutes(2));
        var expired = engine.read(1, transaction);
        engine.loads.get(3).complete("after the ttl");

        assertThat(evicted).isCompletedWithValue("after the eviction");
        assertThat(expired).isCompletedWithValue("after the ttl");
    }

    @Test
    void twoTransactionsNeverWaitForEachOthersCommit() {
        WritingTransaction first = new WritingTransaction();
        WritingTransaction second = new WritingTransaction();
        // A caller never waits for a commit on their own thread, so these loads begin on another.
        CompletableFuture.runAsync(() -> {
                    engine.read(1, first);
                    engine.read(2, second);
                })
                .join();
        engine.loads.get(0).complete("1 of the first");
        engine.loads.get(1).complete("2 of the second");

        var waiting = engine.read(2, first);
        var crossing = engine.read(1, second);
        assertThat(engine.loads).hasSize(3);
        engine.loads.get(2).complete("1 of the second");

        assertThat(crossing).isCompletedWithValue("1 of the second");
        assertThat(waiting).isNotDone();
        second.end(true);
        assertThat(waiting).isCompletedWithValue("2 of the second");
    }

    @Test
    void aTransactionOvertakesALoadThatMayNeedItsConnectionAfterASecond() {
        engine.read(1);
        engine.read(1, new WritingTransaction());

        time.advance(Duration.ofMillis(900));
        assertThat(engine.loads).hasSize(1);
        time.advance(Duration.ofMillis(400));
        assertThat(engine.loads).hasSize(2);
    }

    @Test
    void aFlightThatFollowsAnotherNodeFinishesWithItsLease() {
        Flight flight = ((JoinResult.Started) joinOrStart(1)).flight();
        CompletableFuture<Void> leaseEnded = new CompletableFuture<>();

        flight.followOtherNode(leaseEnded);
        assertThat(flight.leaderResult()).isCompletedWithValue(Signal.LEASE_HELD_ELSEWHERE);
        assertThat(engine.flightStates()).containsExactly(FOLLOWING);
        leaseEnded.complete(null);

        assertThat(flight.joinerResult()).isCompletedWithValue(Signal.RETRY);
        assertThat(engine.flightStates()).isEmpty();
    }

    @Test
    void aFlightRefusesAStepOutOfOrderAndIgnoresAnyOnceFinished() {
        Flight flight = ((JoinResult.Started) joinOrStart(1)).flight();
        assertThatIllegalStateException().isThrownBy(() -> flight.awaitCommit(new Loaded("v1")));

        flight.finish(Signal.STALLED);
        flight.ticketGranted();
        flight.finish(Signal.RETRY);

        assertThat(flight.state()).isEqualTo(FINISHED);
        assertThat(flight.joinerResult()).isCompletedWithValue(Signal.STALLED);
    }

    @Test
    void ofThreadsThatRaceForAKeyExactlyOneStartsItsFlight() throws Exception {
        CyclicBarrier together = new CyclicBarrier(4);
        ExecutorService threads = Executors.newFixedThreadPool(4);
        List<Future<Integer>> started = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            started.add(threads.submit(() -> {
                int count = 0;
                for (long key = 0; key < 500; key++) {
                    together.await();
                    count += joinOrStart(key) instanceof JoinResult.Started ? 1 : 0;
                }
                return count;
            }));
        }
        threads.shutdown();

        int total = 0;
        for (Future<Integer> each : started) {
            total += each.get();
        }
        assertThat(total).isEqualTo(500);
    }

    private JoinResult joinOrStart(long key) {
        PendingKey pending = new PendingKey(0, new Address(key, List.of()), new KeyState(0));
        FlightGroup group = new FlightGroup(engine.typedCache, TransactionRules.NONE);
        return Flights.of(engine.typedCache)
                .joinOrStart(key, flight -> true, flight -> false, replaces -> group.add(pending, Need.COLD, replaces));
    }

    private final class WritingTransaction implements Transaction {

        private final long began = time.now();
        private final List<EndListener> actions = new ArrayList<>();

        void end(boolean committed) {
            actions.forEach(action -> action.decided(committed));
        }

        @Override
        public long began() {
            return began;
        }

        @Override
        public boolean writes() {
            return true;
        }

        @Override
        public boolean bypassesAny() {
            return false;
        }

        @Override
        public boolean bypasses(String cache, Address address) {
            return false;
        }

        @Override
        public void whenDecided(EndListener action) {
            actions.add(action);
        }
    }
}
