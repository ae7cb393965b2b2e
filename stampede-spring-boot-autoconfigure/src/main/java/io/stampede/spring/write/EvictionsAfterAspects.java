package io.stampede.spring.write;

import io.stampede.core.cache.CacheWrite;
import io.stampede.spring.transaction.Transactions;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;

/**
 * Runs outside all of an evicting method's aspects, and repeats the call's evictions when they have finished. An aspect may
 * commit without telling Spring, so a load between the first eviction and that commit would store the old data. The keys and the
 * tenant are those that the {@link EvictingMethod} has worked out inside the aspects.
 */
public final class EvictionsAfterAspects implements MethodInterceptor {

    /** The attribute under which an invocation carries its {@link Noted} evictions. */
    public static final String ATTRIBUTE = EvictionsAfterAspects.class.getName();

    /** What a call has worked out so far. An aspect may run the method several times, and on other threads. */
    static final class Noted implements AsyncEvictions {

        private final Set<CacheWrite> evictions = ConcurrentHashMap.newKeySet();

        void add(List<CacheWrite> more) {
            evictions.addAll(more);
        }

        private List<CacheWrite> all() {
            return List.copyOf(evictions);
        }

        @Override
        public AfterResult afterResult(@Nullable Object result) {
            return new AfterResult(all(), null);
        }

        @Override
        public List<CacheWrite> afterFailure() {
            return all();
        }

        @Override
        public List<CacheWrite> afterCancellation() {
            return all();
        }
    }

    private final AsyncEvictions.@Nullable Wrapper asynchronous;
    private final Transactions transactions;

    EvictionsAfterAspects(AsyncEvictions.@Nullable Wrapper asynchronous, Transactions transactions) {
        this.asynchronous = asynchronous;
        this.transactions = transactions;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Noted noted = new Noted();
        ((ProxyMethodInvocation) invocation).setUserAttribute(ATTRIBUTE, noted);
        Object result;
        try {
            result = invocation.proceed();
        } catch (Throwable thrown) {
            throw EvictingMethod.after(thrown, () -> evict(noted));
        }
        if (result != null && asynchronous != null) {
            return asynchronous.evictAfter(result, noted);
        }
        evict(noted);
        return result;
    }

    private void evict(Noted noted) {
        transactions
                .writes()
                .evictNowAndAtCommits(noted.all(), transactions.open())
                .join();
    }
}
