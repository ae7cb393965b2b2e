package io.stampede.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Mode;
import io.stampede.core.concurrent.Time;
import io.stampede.faults.NodeClock;
import io.stampede.fixture.App;
import io.stampede.fixture.Node;
import io.stampede.history.Mischief.Kind;
import io.stampede.history.Mischief.Victim;
import io.stampede.testing.RedisProxy;
import io.stampede.testing.RedisServer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;

/** Histories on a single server, with and without faults. */
class HistoryTest extends AbstractHistoryTest {

    private static final List<Kind> FAULTS = System.getProperty("history.faults") == null
            ? List.of(Kind.values())
            : Arrays.stream(System.getProperty("history.faults").split(",", -1))
                    .map(Kind::valueOf)
                    .toList();

    /** @param copying how many of the three nodes keep near copies */
    @ParameterizedTest
    @CsvSource({"LEASE, 3, lettuce", "LEASE, 0, lettuce", "XFETCH, 3, jedis", "XFETCH, 0, lettuce", "LOCAL, 0, none"})
    void keepsThePromisesWithoutFaults(Mode mode, int copying, String client) {
        List<Node> nodes = IntStream.range(0, mode == Mode.LOCAL ? 1 : 3)
                .mapToObj(i -> healthy(mode, i, i < copying)
                        .properties("spring.data.redis.client-type=" + client)
                        .start())
                .toList();
        Workload workload = new Workload(nodes, history);

        workload.runUntil(() -> workload.operations() >= OPERATIONS, SEED).join();

        assertKept(mode, nodes, workload, copying + " nodes with copies, no faults");
    }

    @ParameterizedTest
    @CsvSource({"LEASE, 3", "XFETCH, 2"})
    void keepsThePromisesThroughFaults(Mode mode, int copying) {
        RedisServer redis = closing(RedisServer.start());
        List<Victim> victims = IntStream.range(0, 3)
                .mapToObj(i -> victim(mode, i, i < copying, redis))
                .toList();
        Random random = new Random(SEED + copying);
        Mischief mischief = new Mischief(redis, victims, history, random);
        List<Runnable> faults = FAULTS.stream()
                .<Runnable>map(kind -> () -> mischief.inflict(kind))
                .toList();

        assertKeptThrough(
                faults, random, mode, victims.stream().map(Victim::node).toList(), copying + " nodes with copies");
    }

    @Test
    void theCheckerNoticesWhenTheFenceIsTakenOut() {
        List<Node> nodes = IntStream.range(0, 3)
                .mapToObj(i -> healthy(Mode.LEASE, i, true)
                        .prepared(context -> context.getBeanFactory().addBeanPostProcessor(new NoFence()))
                        .start())
                .toList();
        Workload workload = new Workload(nodes, history);

        // A round has about a hundred writes, and now and then none of them happens to race a load.
        List<String> broken = List.of();
        for (int round = 1; round <= 10 && !broken.contains("Evicted"); round++) {
            long operations = 5_000L * round;
            workload.runUntil(() -> workload.operations() >= operations, SEED + round)
                    .join();
            broken = verdict(Mode.LEASE, nodes, workload, "no fence").broken();
        }

        assertThat(broken).contains("Evicted");
    }

    /** No fault is recorded here, so a stall of the whole machine must not cost a lease. */
    private App healthy(Mode mode, int number, boolean copies) {
        return withRows(app(mode), number, copies).properties("stampede.defaults.lease.duration=10s");
    }

    /** Each node has Lettuce threads of its own, since a pause stops them too. */
    private Victim victim(Mode mode, int number, boolean copies, RedisServer redis) {
        RedisProxy network = closing(new RedisProxy(redis));
        NodeClock clock = new NodeClock(Duration.ofMinutes(5L * number));
        Node node = withRows(app(), number, copies)
                .autoConfigured(DataRedisAutoConfiguration.class)
                .onRedis(network.properties())
                .bean(Time.class, clock)
                .properties("stampede.defaults.mode=" + mode, "stampede.redis.timeout=500ms")
                .start();
        return new Victim(number, node, network, clock);
    }
}
