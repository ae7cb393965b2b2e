package io.stampede.adopt;

import io.stampede.annotation.Operation;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.cache.interceptor.CachePutOperation;
import org.springframework.core.MethodClassKey;

/** What is left for Spring's cache advice: every operation, less the adopted caches that Stampede runs it for. */
final class RemainingOperations implements CacheOperationSource {

    private final CacheOperationSource all;
    private final AdoptedCaches adopted;

    /** Spring's interceptor asks on every call. */
    private final Map<MethodClassKey, List<CacheOperation>> remaining = new ConcurrentHashMap<>();

    RemainingOperations(CacheOperationSource all, AdoptedCaches adopted) {
        this.all = all;
        this.adopted = adopted;
    }

    @Override
    public boolean isCandidateClass(Class<?> targetClass) {
        return all.isCandidateClass(targetClass);
    }

    @Override
    public @Nullable Collection<CacheOperation> getCacheOperations(Method method, @Nullable Class<?> targetClass) {
        Collection<CacheOperation> operations = all.getCacheOperations(method, targetClass);
        if (operations == null || operations.isEmpty()) {
            return operations;
        }
        return remaining.computeIfAbsent(new MethodClassKey(method, targetClass), unused -> {
            // For a repository, Spring's interceptor passes the framework's class that is behind the proxy.
            boolean byMethod = targetClass == null || Operation.isFrameworkClass(targetClass);
            return without(
                    operations,
                    adopted.operationsOf(
                            method, byMethod ? method.getDeclaringClass() : Objects.requireNonNull(targetClass)));
        });
    }

    /** An operation that Stampede does not see, such as one from a custom parser, stays with Spring whatever it names. */
    private List<CacheOperation> without(Collection<CacheOperation> operations, Collection<CacheOperation> seen) {
        List<CacheOperation> left = new ArrayList<>();
        for (CacheOperation operation : operations) {
            String[] names = operation.getCacheNames().stream()
                    .filter(name -> !adopted.contains(name))
                    .toArray(String[]::new);
            if (names.length == operation.getCacheNames().size() || !seen.contains(operation)) {
                left.add(operation);
            } else if (names.length > 0) {
                left.add(withNames(operation, names));
            }
        }
        return List.copyOf(left);
    }

    private static CacheOperation withNames(CacheOperation operation, String[] names) {
        CacheOperation.Builder builder;
        if (operation instanceof CacheEvictOperation evict) {
            CacheEvictOperation.Builder evicting = new CacheEvictOperation.Builder();
            evicting.setCacheWide(evict.isCacheWide());
            evicting.setBeforeInvocation(evict.isBeforeInvocation());
            builder = evicting;
        } else if (operation instanceof CachePutOperation put) {
            CachePutOperation.Builder putting = new CachePutOperation.Builder();
            putting.setUnless(MethodObstacles.unless(put));
            builder = putting;
        } else {
            // A @Cacheable that is partly adopted stops start-up.
            return operation;
        }
        builder.setName(operation.getName());
        builder.setCacheNames(names);
        builder.setKey(operation.getKey());
        builder.setKeyGenerator(operation.getKeyGenerator());
        builder.setCacheManager(operation.getCacheManager());
        builder.setCacheResolver(operation.getCacheResolver());
        builder.setCondition(operation.getCondition());
        return builder.build();
    }
}
