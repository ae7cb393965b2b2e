package io.stampede.context;

import io.micrometer.context.ContextSnapshotFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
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
import org.springframework.util.function.SingletonSupplier;

/** Carries a caller's context to another thread: security, locale, logging, tracing, and what its decorators add. */
public final class ContextPropagator {

    private final List<TaskDecorator> builtIn = new ArrayList<>(List.of(ContextPropagator::withLocale));
    private final Supplier<List<TaskDecorator>> applications;

    /** @param tracing carries the current observation, where there is a registry */
    public ContextPropagator(ListableBeanFactory beans, TaskDecorator tracing) {
        if (isPresent("org.springframework.security.core.context.SecurityContextHolder")) {
            builtIn.add(new Security());
        }
        if (isPresent("org.slf4j.MDC")) {
            builtIn.add(new Logging());
        }
        if (isPresent("io.micrometer.context.ContextSnapshotFactory")) {
            builtIn.add(new Registered());
        }
        builtIn.add(tracing);
        applications = SingletonSupplier.of(
                () -> beans.getBeanProvider(TaskDecorator.class).orderedStream().toList())::obtain;
    }

    private static boolean isPresent(String type) {
        return ClassUtils.isPresent(type, ContextPropagator.class.getClassLoader());
    }

    public boolean hasApplicationDecorator() {
        return !applications.get().isEmpty();
    }

    /**
     * Captures this thread's context. The result runs one task at a time, on whichever thread calls it. A decorator that
     * cannot work here, as outside a request, fails only a load that turns out to need it.
     */
    public Executor capture() {
        try {
            return decorate();
        } catch (RuntimeException e) {
            return task -> {
                throw e;
            };
        }
    }

    private Executor decorate() {
        Relay relay = new Relay();
        Runnable decorated = relay;
        for (TaskDecorator decorator : applications.get()) {
            decorated = decorator.decorate(decorated);
        }
        for (TaskDecorator decorator : builtIn) {
            decorated = decorator.decorate(decorated);
        }
        Runnable inContext = decorated;
        return task -> {
            relay.task = task;
            relay.ran = false;
            inContext.run();
            if (!relay.ran) {
                throw new IllegalStateException("A TaskDecorator did not run the load that it was given");
            }
        };
    }

    /** Decorators take the context when they wrap a task, which is before the load is known. */
    private static final class Relay implements Runnable {
        volatile Runnable task = () -> {};
        volatile boolean ran;

        @Override
        public void run() {
            ran = true;
            task.run();
        }
    }

    /** Resolved now: the request that a locale context reads from may be over by the time of the load. */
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

    /** A copy, since a logout empties the caller's own context. */
    private static final class Security implements TaskDecorator {
        @Override
        public Runnable decorate(Runnable task) {
            SecurityContext copy = SecurityContextHolder.createEmptyContext();
            copy.setAuthentication(SecurityContextHolder.getContext().getAuthentication());
            return new DelegatingSecurityContextRunnable(task, copy);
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

    /** Every thread local that is registered for Micrometer's context propagation. */
    private static final class Registered implements TaskDecorator {
        private final ContextSnapshotFactory snapshots =
                ContextSnapshotFactory.builder().build();

        @Override
        public Runnable decorate(Runnable task) {
            return snapshots.captureAll().wrap(task);
        }
    }
}
