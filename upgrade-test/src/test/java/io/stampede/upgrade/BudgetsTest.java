package io.stampede.upgrade;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.stampede.UpstreamBusyException;
import io.stampede.upgrade.app.Database.Load;
import io.stampede.upgrade.app.Product;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The two nodes spend one budget. The limits are in application.properties. */
class BudgetsTest extends MixedFleetTest {

    private static final int CONCURRENCY = 3;

    @BothDirections
    void loadsOnBothNodesTogetherNeverPassTheConcurrency(Node first, Node second) {
        first.holdLoads();
        second.holdLoads();
        List<CompletableFuture<Product>> calls = new ArrayList<>(startLoads(first, CONCURRENCY - 1));
        first.awaitLoads(CONCURRENCY - 1);
        calls.addAll(startLoads(second, 20));
        second.awaitLoads(1);
        calls.addAll(startLoads(first, 18));
        first.awaitThat("18 loads queue", app -> queued(app) == 18);
        second.awaitThat("19 loads queue", app -> queued(app) == 19);

        second.releaseLoads();
        first.releaseLoads();
        calls.forEach(CompletableFuture::join);

        assertThat(List.of(first.loads(), second.loads())).containsExactly(20, 20);
        assertThat(peak(first, second)).isEqualTo(CONCURRENCY);
    }

    @BothDirections
    void aPermitThatOneNodeFreesGoesToTheOthersQueue(Node holder, Node waiter) {
        holder.holdLoads();
        List<CompletableFuture<Product>> calls = new ArrayList<>(startLoads(holder, CONCURRENCY));
        holder.awaitLoads(CONCURRENCY);
        calls.addAll(startLoads(waiter, 1));
        waiter.awaitThat("a load queues", app -> queued(app) == 1);

        holder.releaseLoads();
        calls.forEach(CompletableFuture::join);

        assertThat(waiter.loads()).isOne();
        assertThat(peak(holder, waiter)).isEqualTo(CONCURRENCY);
    }

    @BothDirections
    void loadsOnBothNodesCountAgainstOneRate(Node first, Node second) {
        String cache = "quota-" + first.name();
        Stream.of(first, first, first, second).forEach(node -> load(node, cache));

        assertThatThrownBy(() -> load(second, cache)).hasCauseInstanceOf(UpstreamBusyException.class);
        assertThat(List.of(first.loads(), second.loads())).containsExactly(3, 1);
    }

    private static void load(Node node, String cache) {
        long id = newId();
        node.run(app -> app.cache(cache).get(id, () -> app.database().load("value")));
    }

    private static List<CompletableFuture<Product>> startLoads(Node node, int count) {
        return Stream.generate(MixedFleetTest::newId)
                .limit(count)
                .map(id -> node.start(app -> app.catalogue().inStock(id)))
                .toList();
    }

    private static int queued(App app) {
        return app.meter("stampede.upstream.queued", "upstream", "warehouse");
    }

    /** The most loads that ran at once on these nodes together. */
    private static long peak(Node... nodes) {
        List<Load> loads = Stream.of(nodes)
                .flatMap(node -> node.get(app -> app.database().loadsEnded()).stream())
                .toList();
        return loads.stream()
                .mapToLong(load -> runningAt(load.began(), loads))
                .max()
                .orElseThrow();
    }

    private static long runningAt(Instant instant, List<Load> loads) {
        return loads.stream()
                .filter(load -> !load.began().isAfter(instant) && load.ended().isAfter(instant))
                .count();
    }
}
