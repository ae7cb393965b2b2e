package io.stampede.intercept;

import io.stampede.Mode;
import io.stampede.engine.Transaction;
import io.stampede.engine.TypedCache;
import io.stampede.key.Keys;
import io.stampede.store.Address;
import io.stampede.transaction.Transactions;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/**
 * The reads of an adopted method, which has a {@link CachedMethod} for each cache of each {@code @Cacheable}. As under
 * Spring, the first cache that has the key answers, and a result goes into all of them only if none has it.
 */
public final class CacheableMethod {

    /** Loads nest in this order. If two methods nested theirs in opposite orders, each could wait for the other. */
    private static final Comparator<KeyedCall> NESTING = Comparator.<KeyedCall, String>comparing(
                    call -> call.method().typedCache().cache().name())
            .thenComparing(call -> Keys.print(keyOf(call)));

    private final List<CachedMethod> methods;
    private final Transactions transactions;

    CacheableMethod(List<CachedMethod> methods, Transactions transactions) {
        this.methods = methods;
        this.transactions = transactions;
    }

    /** With one cache, this is the interceptor that {@code @StampedeSafe} has. */
    public MethodInterceptor interceptor() {
        return switch (methods.size()) {
            case 0 -> MethodInvocation::proceed;
            case 1 -> methods.get(0);
            default -> this::read;
        };
    }

    /** Whether any of the caches would answer this call. */
    public boolean hasValue(MethodInvocation invocation) {
        return methods.stream()
                .anyMatch(method -> method.passesCondition(invocation) && hasValue(method.resolveKeys(invocation)));
    }

    /** Looking ahead only chooses a way through the read path, so an entry that comes or goes meanwhile does no harm. */
    private @Nullable Object read(MethodInvocation invocation) throws Throwable {
        List<KeyedCall> missed = new ArrayList<>();
        for (CachedMethod method : methods) {
            if (!method.passesCondition(invocation)) {
                continue;
            }
            KeyedCall call = method.resolveKeys(invocation);
            if (RefreshBlock.current() == null
                    && missed.stream().allMatch(CacheableMethod::canLook)
                    && hasValue(call)) {
                return method.invoke(invocation);
            }
            if (missed.stream().noneMatch(other -> NESTING.compare(other, call) == 0)) {
                missed.add(call);
            }
        }
        if (missed.isEmpty()) {
            return invocation.proceed();
        }
        missed.subList(canLook(missed.get(0)) ? 0 : 1, missed.size()).sort(NESTING);
        return missed.get(0)
                .readAndFill(missed.stream().skip(1).map(KeyedCall::method).toList());
    }

    /** A publisher's caller must not wait for Redis. So only its first cache is read there, as Spring's is. */
    private static boolean canLook(KeyedCall call) {
        return call.method().triesHitFirst()
                || call.method().typedCache().cache().policy().mode() == Mode.LOCAL;
    }

    private boolean hasValue(KeyedCall call) {
        TypedCache typedCache = call.method().typedCache();
        Address address = call.address(call.items().get(0));
        Transaction transaction = transactions.current();
        if (Keys.isUnusable(address.key())
                || (transaction != null
                        && transaction.bypasses(typedCache.cache().name(), address))) {
            return false;
        }
        return typedCache.holdsFresh(address.key()) || (canLook(call) && typedCache.find(address) != null);
    }

    private static Object keyOf(KeyedCall call) {
        return call.items().get(0).key();
    }
}
