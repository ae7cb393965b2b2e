package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.fixture.Database;
import io.stampede.fixture.Node;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;

/** Reads and writes of the products from 100 to 149 on every node. Closing it throws if any call has failed. */
final class Traffic implements AutoCloseable {

    private static final long FIRST = 100;
    private static final long END = 150;

    private final List<CompletableFuture<Void>> workers = new ArrayList<>();
    private volatile boolean stopped;

    Traffic(List<Node> nodes, int threadsPerNode) {
        for (int i = 0; i < nodes.size() * threadsPerNode; i++) {
            Node node = nodes.get(i % nodes.size());
            Random random = new Random(i);
            workers.add(CompletableFuture.runAsync(() -> work(node, random), task -> new Thread(task).start()));
        }
    }

    static LongStream ids() {
        return LongStream.range(FIRST, END);
    }

    private void work(Node node, Random random) {
        while (!stopped) {
            long id = random.nextLong(FIRST, END);
            if (random.nextInt(10) == 0) {
                FaultTest.update(node, id);
            } else {
                assertThat(FaultTest.find(node, id)).startsWith(id + ":v");
            }
            Database.pause(Duration.ofMillis(2));
        }
    }

    @Override
    public void close() {
        stopped = true;
        workers.forEach(CompletableFuture::join);
    }
}
