package io.stampede.spring.context;

import io.micrometer.context.ContextSnapshotFactory;
import io.stampede.core.load.Loader.ContextLostException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.MDC;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.context.i18n.LocaleContext;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.context.i18n.SimpleTimeZoneAwareLocaleContext;
import org.springframework.core.task.TaskDecorator;
import org.springframework.security.concurrent.DelegatingSecurityContextRunnable;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.util.ClassUtils;

/**
 * Carries a caller's thread locals to a load on another thread: the security, locale, logging and tracing contexts, and
 * whatever the application's {@link TaskDecorator} beans add.
 */
public final class ContextPropagator {

    private static final Set<Object> TRACE_KEYS = Set.of("micrometer.observation", "micrometer.tracing");

    private final List<TaskDecorator> builtIn = new ArrayList<>(List.of(ContextPropagator::withLocale));
    private final List<TaskDecorator> builtInWithoutTrace;
    private final Supplier<List<TaskDecorator>> applicationDecorators;
    private final Supplier<List<TaskDecorator>> allDecorators;
    private final Supplier<Set<String>> sessionFilters;

    /**
     * @param tracing carries the current observation, where there is a registry
     * @param sessionFilters gives the query filters of this thread's Hibernate sessions, which no other thread can have
     */
    public ContextPropagator(ListableBeanFactory beans, TaskDecorator tracing, Supplier<Set<String>> sessionFilters) {
        this.sessionFilters = sessionFilters;
        if (isPresent("org.springframework.security.core.context.SecurityContextHolder")) {
            builtIn.add(new Security());
        }
        if (isPresent("org.slf4j.MDC")) {
            builtIn.add(new Logging());
        }
        builtInWithoutTrace = new ArrayList<>(builtIn);
        if (isPresent("io.micrometer.context.ContextSnapshotFactory")) {
            builtIn.add(new MicrometerThreadLocals(key -> true));
            builtInWithoutTrace.add(new MicrometerThreadLocals(key -> !TRACE_KEYS.contains(key)));
        }
        builtIn.add(tracing);
        applicationDecorators = new LazyBean<>(
                () -> beans.getBeanProvider(TaskDecorator.class).orderedStream().toList());
        allDecorators = new LazyBean<>(() -> Stream.concat(applicationDecorators.get().stream(), builtIn.stream())
                .toList());
    }

    private static boolean isPresent(String type) {
        return ClassUtils.isPresent(type, ContextPropagator.class.getClassLoader());
    }

    public boolean hasApplicationDecorator() {
        return !applicationDecorators.get().isEmpty();
    }

    /**
     * Captures this thread's context. A decorator may be unable to do so, for example outside a web request. Its
     * exception is kept until a load needs the context, so a call that is served from the cache still succeeds.
     */
    public CallerContext capture() {
        Executor restoring;
        try {
            restoring = new Relay(allDecorators.get());
        } catch (RuntimeException e) {
            restoring = task -> {
                throw e;
            };
        }
        return new CallerContext(restoring, () -> false);
    }

    /** Like {@link #capture}, for a background load. That load fails at once if it would lack its caller's filters. */
    public CallerContext captureForBackground() {
        Set<String> filters = sessionFilters.get();
        if (filters.isEmpty()) {
            return capture();
        }
        Executor refusing = task -> {
            throw ContextLostException.lacksFilters(filters);
        };
        return new CallerContext(refusing, () -> false);
    }

    /**
     * Captures this thread's context for loads that run long after its request has ended. The decorators do not see the
     * request, because a server reuses that object for other callers. The trace is left out too, as it refers to the
     * request. A decorator's exception is thrown at once.
     */
    public CallerContext captureToKeep() {
        Set<String> filters = sessionFilters.get();
        if (!filters.isEmpty()) {
            throw ContextLostException.lacksFilters(filters);
        }
        List<TaskDecorator> decorators = new ArrayList<>(applicationDecorators.get());
        decorators.addAll(builtInWithoutTrace);
        return new CallerContext(RequestState.hiddenFrom(() -> new Relay(decorators)), () -> false);
    }

    /**
     * Resolves the locale at once, because a locale context may read from a request that is over when the load runs.
     */
    private static Runnable withLocale(Runnable task) {
        if (LocaleContextHolder.getLocaleContext() == null) {
            return task;
        }
        LocaleContext locale = new SimpleTimeZoneAwareLocaleContext(
                LocaleContextHolder.getLocale(), LocaleContextHolder.getTimeZone());
        return () -> {
            LocaleContext before = LocaleContextHolder.getLocaleContext();
            LocaleContextHolder.setLocaleContext(locale);
            try {
                task.run();
            } finally {
                LocaleContextHolder.setLocaleContext(before);
            }
        };
    }

    /** Copies the security context, because a logout empties the caller's own. */
    private static final class Security implements TaskDecorator {
        @Override
        public Runnable decorate(Runnable task) {
            SecurityContext copy = SecurityContextHolder.createEmptyContext();
            copy.setAuthentication(SecurityContextHolder.getContext().getAuthentication());
            // The wrapper keeps the context that it replaces in a field, so each load needs a wrapper of its own.
            return () -> new DelegatingSecurityContextRunnable(task, copy).run();
        }
    }

    private static final class Logging implements TaskDecorator {
        @Override
        public Runnable decorate(Runnable task) {
            Map<String, String> callers = MDC.getCopyOfContextMap();
            return () -> {
                Map<String, String> before = MDC.getCopyOfContextMap();
                MDC.setContextMap(callers == null ? Map.of() : callers);
                try {
                    task.run();
                } finally {
                    MDC.setContextMap(before == null ? Map.of() : before);
                }
            };
        }
    }

    /** Carries every thread local that is registered for Micrometer's context propagation. */
    private static final class MicrometerThreadLocals implements TaskDecorator {
        private final ContextSnapshotFactory snapshots;

        MicrometerThreadLocals(Predicate<Object> keys) {
            snapshots =
                    ContextSnapshotFactory.builder().captureKeyPredicate(keys).build();
        }

        @Override
        public Runnable decorate(Runnable task) {
            return snapshots.captureAll().wrap(task);
        }
    }
}
