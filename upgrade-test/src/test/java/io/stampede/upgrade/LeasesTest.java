package io.stampede.upgrade;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.upgrade.Node.Call;
import io.stampede.upgrade.app.Product;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Each node respects the other's lease on a key. */
class LeasesTest extends MixedFleetTest {

    /** A waiter that hears no message asks Redis again after this long. */
    private static final Duration POLL = Duration.ofMillis(250);

    @BothDirections
    void aColdKeyIsLoadedOnceForCallersOnBothNodes(Node holder, Node waiter) {
        long id = newId();
        Call<Product> read = app -> app.catalogue().find(id);
        CompletableFuture<Product> load = beginHeldLoad(holder, id);
        List<CompletableFuture<Product>> callers = Stream.of(holder, waiter)
                .flatMap(node -> Stream.generate(() -> node.start(read)).limit(10))
                .toList();
        awaitWaiter(waiter, id);

        holder.releaseLoads();

        assertThat(callers).extracting(CompletableFuture::join).containsOnly(load.join());
        assertThat(List.of(holder.loads(), waiter.loads())).containsExactly(1, 0);
    }

    /** Only a message can end a wait before the first poll. A busy machine may need several tries to show that. */
    @BothDirections
    void theHoldersMessageWakesAWaiter(Node holder, Node waiter) {
        await("a wait that ends before its first poll").until(() -> {
            long id = newId();
            CompletableFuture<Product> load = beginHeldLoad(holder, id);
            long began = System.nanoTime();
            CompletableFuture<Product> wait =
                    waiter.start(app -> app.catalogue().find(id));
            awaitWaiter(waiter, id);
            holder.releaseLoads();
            assertThat(wait.join()).isEqualTo(load.join());
            return System.nanoTime() - began < POLL.toNanos();
        });

        assertThat(waiter.loads()).isZero();
    }

    @BothDirections
    void aWaiterLoadsWhenTheHoldersLoadFails(Node holder, Node waiter) {
        long id = newId();
        CompletableFuture<Product> load = beginHeldLoad(holder, id);
        CompletableFuture<Product> wait = waiter.start(app -> app.catalogue().find(id));
        awaitWaiter(waiter, id);

        holder.run(app -> app.database().goDown());
        holder.releaseLoads();

        assertThat(load.handle((value, failure) -> failure).join()).hasMessage("The database is down.");
        assertThat(wait.join().key()).isEqualTo("" + id);
        assertThat(List.of(holder.loads(), waiter.loads())).containsExactly(1, 1);
    }

    private static CompletableFuture<Product> beginHeldLoad(Node holder, long id) {
        int earlier = holder.loads();
        holder.holdLoads();
        CompletableFuture<Product> load = holder.start(app -> app.catalogue().find(id));
        holder.awaitLoads(earlier + 1);
        return load;
    }

    /** An entry has the field {@code w} while a node waits for its lease: see docs/contributing/redis-format.md. */
    private static void awaitWaiter(Node waiter, long id) {
        waiter.awaitThat("a caller waits for the lease", app -> {
            StringRedisTemplate redis = app.bean(StringRedisTemplate.class);
            return redis.keys("*:e:products:" + id).stream()
                    .anyMatch(key -> redis.opsForHash().hasKey(key, "w"));
        });
    }
}
