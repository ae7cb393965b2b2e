package io.stampede.spring.startup;

import io.stampede.core.cache.NamedCache;
import io.stampede.spring.method.Operation;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringValueResolver;

/**
 * Warns of each call on {@code this} that bypasses a cached or evicting method, and notes it on the caches concerned,
 * for the endpoint's advice. It never stops start-up.
 */
final class SelfInvocationCheck {

    private static final Log log = LogFactory.getLog(SelfInvocationCheck.class);

    private final Collection<NamedCache> caches;
    private final StringValueResolver placeholders;
    private final Set<String> logged = new HashSet<>();

    SelfInvocationCheck(Collection<NamedCache> caches, StringValueResolver placeholders) {
        this.caches = caches;
        this.placeholders = placeholders;
    }

    void check(Class<?> beanClass) {
        Class<?> type = ClassUtils.getUserClass(beanClass);
        try {
            SelfCall.findIn(type).forEach(this::report);
        } catch (RuntimeException | LinkageError e) {
            log.debug(type.getName() + " cannot be checked for self-invocation.", e);
        }
    }

    private void report(SelfCall call) {
        String message = call.message();
        if (logged.add(message)) {
            log.warn(message);
        }
        for (NamedCache cache : caches) {
            if (concerns(call.callee(), cache)) {
                cache.stats().recordSelfInvocation(message);
            }
        }
    }

    /** An eviction that has only tags may concern any cache with tags. */
    private boolean concerns(Operation callee, NamedCache cache) {
        String method = callee.toString();
        return cache.members().stream().anyMatch(member -> member.method().equals(method))
                || callee.evictions().stream()
                        .anyMatch(evict -> evict.name().isBlank()
                                ? cache.isTagged()
                                : cache.name().equals(resolved(evict.name())));
    }

    private String resolved(String name) {
        return String.valueOf(placeholders.resolveStringValue(name)).strip();
    }
}
