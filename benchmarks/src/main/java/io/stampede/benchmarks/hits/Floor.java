package io.stampede.benchmarks.hits;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.stampede.benchmarks.app.Product;
import io.stampede.benchmarks.app.Source;
import java.time.Duration;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.springframework.aop.framework.ProxyFactory;

/** What no annotation can go below: Spring's proxy, and a lookup that knows the time. */
public class Floor extends Defaults {

    public static class Constant implements Source {

        private final Product product = Product.of(0, 0);

        @Override
        public Product load(long id) {
            return product;
        }
    }

    @State(Scope.Benchmark)
    public static class Few {

        final Keys keys;
        final Cache<Object, Product> cache;
        final Source empty = proxy(MethodInvocation::proceed);
        final Source cached;

        public Few() {
            this(Keys.FEW);
        }

        Few(int count) {
            keys = new Keys(count);
            Cache<Object, Product> filled = Caffeine.newBuilder()
                    .maximumSize(Math.max(10_000, count))
                    .expireAfterWrite(Duration.ofHours(1))
                    .build();
            keys.forEach(id -> filled.put(id, Product.of(id, 0)));
            System.gc(); // as after the contenders' fill
            cache = filled;
            cached = proxy(call -> {
                Object key = call.getArguments()[0];
                return key == null ? null : filled.getIfPresent(key);
            });
        }

        private static Source proxy(MethodInterceptor interceptor) {
            ProxyFactory factory = new ProxyFactory(new Constant());
            factory.setProxyTargetClass(true);
            factory.addAdvice(interceptor);
            return (Source) factory.getProxy();
        }
    }

    public static class Million extends Few {
        public Million() {
            super(Keys.MILLION);
        }
    }

    @Benchmark
    public Product proxy(Few state) {
        return state.empty.load(state.keys.next());
    }

    @Benchmark
    public @Nullable Product caffeine(Few state) {
        return state.cache.getIfPresent(state.keys.next());
    }

    @Benchmark
    public Product both(Few state) {
        return state.cached.load(state.keys.next());
    }

    @Benchmark
    public Product bothMillion(Million state) {
        return state.cached.load(state.keys.next());
    }
}
