package io.stampede.benchmarks.costs;

import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Node;
import io.stampede.benchmarks.app.Product;
import io.stampede.benchmarks.app.Source;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;

/** The application that {@link StartupTime} starts. Its arguments are a contender's id and the number of caches. */
public final class StartupMain {

    /** Each generated bean implements this. */
    public interface Service {
        Product find(long id);
    }

    private StartupMain() {}

    static String className(Contender contender, int index) {
        return (contender.isStampede() ? "Safe" : "Plain") + index;
    }

    public static void main(String[] arguments) throws ClassNotFoundException {
        long began = System.nanoTime();
        long cpuBefore = cpuNanos();
        Contender contender = arguments[0].equals(Contender.LOCAL.id()) ? Contender.LOCAL : Contender.CAFFEINE;
        Class<?>[] beans = new Class<?>[Integer.parseInt(arguments[1])];
        for (int i = 0; i < beans.length; i++) {
            beans[i] = Class.forName("com.example." + className(contender, i));
        }
        AtomicLong loads = new AtomicLong();
        Source source = id -> Product.of(id, loads.incrementAndGet());
        try (Node node = Node.start(contender, source, List.of(), beans)) {
            long started = System.nanoTime() - began;
            long cpu = cpuNanos() - cpuBefore;
            // Spring makes a cache on its first call, so the start alone would leave that work out.
            for (Service service : node.context().getBeansOfType(Service.class).values()) {
                service.find(1);
                service.find(1);
            }
            long called = System.nanoTime() - began;
            if (loads.get() != beans.length) {
                throw new IllegalStateException(beans.length + " caches made " + loads + " loads");
            }
            LongStream.of(started, cpu, called).forEach(System.out::println);
        }
    }

    private static long cpuNanos() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    }
}
