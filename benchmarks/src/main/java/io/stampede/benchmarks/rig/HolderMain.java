package io.stampede.benchmarks.rig;

import io.stampede.benchmarks.app.Catalog;
import io.stampede.benchmarks.app.Clock;
import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Node;
import io.stampede.benchmarks.app.Product;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.springframework.util.ClassUtils;

/** The process behind a {@link Holder}. It takes orders on standard input, and ends when that does. */
final class HolderMain {

    static final String READY = "ready";
    static final String LOADING = "loading";
    static final String FINISH = "finish";
    static final String FINISHED = "finished";

    /** Below any version that an {@link Upstream} has. */
    static final long VERSION = 0;

    private static final long PRACTICE_KEY = -3;

    private final Set<Long> begun = ConcurrentHashMap.newKeySet();
    private final CompletableFuture<Boolean> finish = new CompletableFuture<>();

    private HolderMain() {}

    /** The arguments are the contender's beans, with commas between them, and then properties. */
    public static void main(String[] arguments) {
        List<Class<?>> beans = Stream.of(arguments[0].split(",", -1))
                .<Class<?>>map(name -> ClassUtils.resolveClassName(name, null))
                .toList();
        List<String> properties = List.of(arguments).subList(1, arguments.length);
        new HolderMain().obey(new Contender("holder", "Holder", beans, properties));
        System.exit(0);
    }

    private void obey(Contender contender) {
        Catalog catalog = Node.start(contender, this::load, List.of()).catalog();
        catalog.find(PRACTICE_KEY);
        System.out.println(READY);
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))
                .lines()
                .forEach(order -> {
                    if (order.equals(FINISH)) {
                        finish.complete(true);
                    } else {
                        new Thread(() -> readUntilLoading(catalog, Long.parseLong(order))).start();
                    }
                });
    }

    private void readUntilLoading(Catalog catalog, long key) {
        while (!begun.contains(key)) {
            catalog.find(key);
            Clock.sleep(Duration.ofMillis(3));
        }
        System.out.println(FINISHED);
    }

    private Product load(long key) {
        if (key != PRACTICE_KEY) {
            begun.add(key);
            System.out.println(LOADING);
            finish.join();
        }
        return Product.of(key, VERSION);
    }
}
