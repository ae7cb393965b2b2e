package io.stampede.benchmarks.hits;

import io.stampede.benchmarks.app.Contender;
import io.stampede.benchmarks.app.Product;
import io.stampede.benchmarks.app.RawRedis;
import io.stampede.testing.RedisServer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** A hit on an entry that lives in Redis. Code that waits on a socket is slow to be compiled, so it warms up longer. */
@Warmup(iterations = 8, time = 1)
@Measurement(iterations = 5, time = 1)
public class RedisHit extends Defaults {

    public static class Near extends Warm {
        public Near() {
            super(Contender.LEASE, Keys.FEW);
        }
    }

    public static class Remote extends Warm {
        public Remote() {
            super(Contender.LEASE_WITHOUT_COPIES, Keys.FEW);
        }
    }

    public static class Plain extends Warm {
        public Plain() {
            super(Contender.REDIS, Keys.FEW);
        }
    }

    public static class Adopted extends Warm {
        public Adopted() {
            super(Contender.REDIS_ADOPTED, Keys.FEW);
        }
    }

    public static class AdoptedNear extends Warm {
        public AdoptedNear() {
            super(Contender.REDIS_ADOPTED_NEAR, Keys.FEW);
        }
    }

    public static class Sync extends Warm {
        public Sync() {
            super(Contender.REDIS_SYNC, Keys.FEW);
        }
    }

    public static class Locking extends Warm {
        public Locking() {
            super(Contender.REDIS_LOCKING, Keys.FEW);
        }
    }

    public static class OnRedisson extends Warm {
        public OnRedisson() {
            super(Contender.REDISSON, Keys.FEW);
        }
    }

    @State(Scope.Benchmark)
    public static class Raw {

        private final RedisServer server = RedisServer.start();
        private final RawRedis redis = RawRedis.to(server);
        private final Keys keys = new Keys(Keys.FEW);

        @Setup
        public void fill() {
            keys.forEach(id ->
                    redis.commands().set("product:" + id, Product.of(id, 0).toString()));
        }

        @TearDown
        public void stop() {
            redis.close();
            server.close();
        }
    }

    @Benchmark
    @Warmup(iterations = 3, time = 1)
    public Product stampedeNear(Near state) {
        return state.next();
    }

    @Benchmark
    public Product stampedeRemote(Remote state) {
        return state.next();
    }

    @Benchmark
    public Product cacheable(Plain state) {
        return state.next();
    }

    @Benchmark
    public Product cacheableAdopted(Adopted state) {
        return state.next();
    }

    @Benchmark
    @Warmup(iterations = 3, time = 1)
    public Product cacheableAdoptedNear(AdoptedNear state) {
        return state.next();
    }

    @Benchmark
    public Product cacheableSync(Sync state) {
        return state.next();
    }

    @Benchmark
    public Product cacheableLocking(Locking state) {
        return state.next();
    }

    @Benchmark
    public Product redisson(OnRedisson state) {
        return state.next();
    }

    @Benchmark
    public String lettuceGet(Raw state) {
        return state.redis.commands().get("product:" + state.keys.next());
    }
}
