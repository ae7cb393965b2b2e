package io.stampede.spring.write;

import io.stampede.spring.transaction.Transactions;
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

    /** The attribute under which an invocation carries the evictions that it has worked out so far. */
    public static final String ATTRIBUTE = EvictionsAfterAspects.class.getName();

    private final AsyncEvictions.@Nullable Wrapper asynchronous;
    private final Transactions transactions;

    EvictionsAfterAspects(AsyncEvictions.@Nullable Wrapper asynchronous, Transactions transactions) {
        this.asynchronous = asynchronous;
        this.transactions = transactions;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        WriteCollector noted = new WriteCollector();
        ((ProxyMethodInvocation) invocation).setUserAttribute(ATTRIBUTE, noted);
        Object result;
        try {
            result = invocation.proceed();
        } catch (Throwable thrown) {
            throw EvictingMethod.after(thrown, () -> evict(noted));
        }
        if (result != null && asynchronous != null) {
            return asynchronous.evictAfter(result, (completion, value) -> noted);
        }
        evict(noted);
        return result;
    }

    private void evict(WriteCollector noted) {
        transactions
                .writes()
                .evictNowAndAtCommits(noted.toList(), transactions.open())
                .join();
    }
}
