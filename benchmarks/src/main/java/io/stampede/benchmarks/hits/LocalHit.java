package io.stampede.benchmarks.hits;

import io.stampede.benchmarks.app.Clock;
import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Product;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.infra.BenchmarkParams;

/** A hit in the process's own memory. */
public class LocalHit extends Defaults {

    public static class Local extends Warm {
        public Local() {
            super(Contender.LOCAL, Keys.FEW);
        }
    }

    public static class LocalByExpression extends Warm {
        public LocalByExpression() {
            super(Contender.LOCAL_BY_EXPRESSION, Keys.FEW);
        }
    }

    public static class Adopted extends Warm {
        public Adopted() {
            super(Contender.CAFFEINE_ADOPTED, Keys.FEW);
        }
    }

    public static class LeftOut extends Warm {
        public LeftOut() {
            super(Contender.CAFFEINE_LEFT_OUT, Keys.FEW);
        }
    }

    public static class WithStarter extends Warm {
        public WithStarter() {
            super(Contender.CAFFEINE_WITH_STARTER, Keys.FEW);
        }
    }

    public static class Million extends Warm {
        public Million() {
            super(Contender.LOCAL, Keys.MILLION);
        }
    }

    public static class Plain extends Warm {
        public Plain() {
            super(Contender.CAFFEINE, Keys.FEW);
        }
    }

    public static class Sync extends Warm {
        public Sync() {
            super(Contender.CAFFEINE_SYNC, Keys.FEW);
        }
    }

    public static class SyncByExpression extends Warm {
        public SyncByExpression() {
            super(Contender.CAFFEINE_BY_EXPRESSION, Keys.FEW);
        }
    }

    /** Each iteration reads from half of the ttl to five sixths: every read draws, and no refresh is due yet. */
    public static class Late extends Local {

        private Duration ttl = Duration.ZERO;

        @Override
        List<String> properties(BenchmarkParams run) {
            ttl = Duration.ofMillis(3 * run.getMeasurement().getTime().convertTo(TimeUnit.MILLISECONDS));
            return List.of("catalog.ttl=" + ttl);
        }

        @Setup(Level.Iteration)
        public void age() {
            empty();
            fill();
            Clock.sleep(ttl.dividedBy(2));
        }
    }

    @Benchmark
    public Product stampede(Local state) {
        return state.next();
    }

    @Benchmark
    public Product cacheableAdopted(Adopted state) {
        return state.next();
    }

    @Benchmark
    public Product cacheableLeftOut(LeftOut state) {
        return state.next();
    }

    @Benchmark
    public Product cacheableWithStarter(WithStarter state) {
        return state.next();
    }

    @Benchmark
    public Product stampedeLate(Late state) {
        return state.next();
    }

    @Benchmark
    public Product stampedeKey(LocalByExpression state) {
        return state.next();
    }

    @Benchmark
    public Product stampedeMillion(Million state) {
        return state.next();
    }

    @Benchmark
    public Product cacheable(Plain state) {
        return state.next();
    }

    @Benchmark
    public Product cacheableSync(Sync state) {
        return state.next();
    }

    @Benchmark
    public Product cacheableKey(SyncByExpression state) {
        return state.next();
    }
}
