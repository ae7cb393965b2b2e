package io.stampede.benchmarks.costs;

import io.stampede.benchmarks.app.Clock;
import io.stampede.benchmarks.app.Fleet;
import io.stampede.monitor.endpoint.DashboardEndpoint;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import org.springframework.boot.actuate.endpoint.SecurityContext;

/** What an open page adds to Redis's work. It asks a different node each second, as through a load balancer. */
final class Watching {

    static final String EXPOSED = "management.endpoints.web.exposure.include=stampededashboard";

    private static final Duration UNTIL_IDLE = Duration.ofSeconds(32);

    private Watching() {}

    /** The work for each node in a second. The nodes in use get only near hits, which is the least that they can ask. */
    static Map<String, Work> measure(Fleet fleet, Duration time) {
        Supplier<Work> unwatched = () -> {
            try (RedisMeter meter = new RedisMeter(fleet.redis(), time)) {
                return meter.idle().per(fleet.size());
            }
        };
        Supplier<Work> watched = () -> eachSecond(second -> look(fleet, second), unwatched);
        IntConsumer hits = second -> {
            for (int node = 0; node < fleet.size(); node++) {
                fleet.catalog(node).find(-1);
            }
        };
        hits.accept(0);
        look(fleet, 0);
        Map<String, Work> work = new LinkedHashMap<>();
        work.put("A node in use, each second", eachSecond(hits, unwatched));
        work.put("The same while the page is open", eachSecond(hits, watched));
        Clock.sleep(UNTIL_IDLE);
        work.put("An idle node, each second", unwatched.get());
        work.put("The same idle node while the page is open", watched.get());
        return work;
    }

    private static void look(Fleet fleet, int node) {
        try {
            Object page = fleet.node(node)
                    .context()
                    .getBean(DashboardEndpoint.class)
                    .page(SecurityContext.NONE, "data", null)
                    .getBody();
            if (page instanceof Map<?, ?> fields
                    && fields.get("fleet") instanceof Map<?, ?> summary
                    && summary.get("message") instanceof String message) {
                System.err.println(message);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Work eachSecond(IntConsumer action, Supplier<Work> measurement) {
        AtomicBoolean done = new AtomicBoolean();
        CompletableFuture<Void> repeating = CompletableFuture.runAsync(
                () -> {
                    for (int second = 1; !done.get(); second++) {
                        action.accept(second);
                        Clock.sleep(Duration.ofSeconds(1));
                    }
                },
                task -> new Thread(task).start());
        try {
            return measurement.get();
        } finally {
            done.set(true);
            repeating.join();
        }
    }
}
