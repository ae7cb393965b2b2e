package io.stampede.spring.jdbc;

import io.stampede.core.policy.Setting;
import io.stampede.core.policy.SetupException;
import io.stampede.spring.adopt.Proxies;
import io.stampede.spring.method.BeanIndex;
import java.sql.Connection;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.scope.ScopedObject;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.util.ClassUtils;

/**
 * Puts a proxy around each {@code DataSource} bean, if any cache has {@code evict-on-write}. The proxy has the pool's own
 * class, and hands out {@link WatchedConnection}s. It is the innermost of a bean's wrappers, so all others lead through it.
 */
public final class DataSourceWatcher implements BeanPostProcessor, PriorityOrdered {

    private static final String R2DBC = "io.r2dbc.spi.ConnectionFactory";

    private final BeanIndex beans;
    private final TableEvictions evictions;
    private final Set<String> watched = ConcurrentHashMap.newKeySet();

    public DataSourceWatcher(BeanIndex beans, TableEvictions evictions) {
        this.beans = beans;
        this.evictions = evictions;
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (!(bean instanceof DataSource source) || !evictions.isWanted()) {
            return bean;
        }
        watched.add(name);
        return bean instanceof ScopedObject || isWatched(source)
                ? bean
                : Proxies.of(bean, new Borrowing(source, new CurrentSchema(name, evictions)));
    }

    private static boolean isWatched(@Nullable DataSource source) {
        return source instanceof Advised proxy
                ? Arrays.stream(proxy.getAdvisors()).anyMatch(advisor -> advisor.getAdvice() instanceof Borrowing)
                : source instanceof DelegatingDataSource wrapper && isWatched(wrapper.getTargetDataSource());
    }

    boolean hasDataSource() {
        return !beans.namesOf(DataSource.class).isEmpty();
    }

    /** Refuses a cache with {@code evict-on-write} if it is known that some of the application's SQL cannot be seen. */
    void requireAllSeen(String cache) {
        String property = Setting.EVICT_ON_WRITE.of(cache);
        String problem = "Cache '" + cache + "' has evict-on-write, but ";
        String turnOff = "set " + property + "=false, and evict with @StampedeEvict.";
        ClassLoader loader = beans.factory().getBeanClassLoader();
        if (ClassUtils.isPresent(R2DBC, loader)
                && !beans.namesOf(ClassUtils.resolveClassName(R2DBC, loader)).isEmpty()) {
            throw new SetupException(
                    problem + "the application uses R2DBC, whose SQL Stampede cannot see.",
                    "Use JDBC alone, or " + turnOff);
        }
        if (!hasDataSource()) {
            throw TableReads.noDataSource(cache);
        }
        if (!evictions.isWanted()) {
            throw new SetupException(
                    problem
                            + "its bean is declared by a type that does not show the annotation, so no DataSource is watched.",
                    "Declare the bean by its class, or also set " + property + "=true.");
        }
        List<String> unwatched = beans.namesOf(DataSource.class).stream()
                .filter(name -> !watched.contains(name) && beans.factory().containsSingleton(name))
                .filter(name -> !beans.factory().isFactoryBean(name))
                .toList();
        if (!unwatched.isEmpty()) {
            throw new SetupException(
                    problem + "the DataSource " + unwatched + " was made before Stampede could watch it.",
                    "Declare it with @Bean, and inject it into no post-processor. Or " + turnOff);
        }
    }

    private final class Borrowing implements MethodInterceptor {
        private final DataSource target;
        private final CurrentSchema schema;
        private volatile boolean started;

        Borrowing(DataSource target, CurrentSchema schema) {
            this.target = target;
            this.schema = schema;
        }

        @Override
        public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
            ProxyMethodInvocation call = (ProxyMethodInvocation) invocation;
            String name = call.getMethod().getName();
            @Nullable Object[] arguments = call.getArguments();
            if (name.equals("getConnection")) {
                return borrow(call);
            }
            if (name.equals("unwrap") && arguments[0] instanceof Class<?> type && type.isInstance(call.getProxy())) {
                return call.getProxy();
            }
            // A pool knows only its own connections, as in Hikari's evictConnection.
            Connection own = arguments.length == 1 ? WatchedConnection.behind(arguments[0]) : null;
            if (own != null) {
                call.setArguments(own);
            }
            return call.proceed();
        }

        private Connection borrow(ProxyMethodInvocation call) throws Throwable {
            Connection connection =
                    (Connection) Objects.requireNonNull(call.invocableClone().proceed());
            if (!started) {
                // A pool starts with its first connection, and Spring Boot's meters read it from the proxy's fields.
                Proxies.copyFields(target, call.getProxy());
                started = true;
            }
            if (WatchedConnection.behind(connection) == null && schema.updateOn(connection)) {
                // The caller's transaction must not begin with the reading of the schema.
                DataSourceUtils.doCloseConnection(connection, target);
                connection = (Connection) Objects.requireNonNull(call.proceed());
            }
            // A routing DataSource hands on the connections of other beans.
            return WatchedConnection.behind(connection) == null
                    ? WatchedConnection.of(connection, schema, evictions)
                    : connection;
        }
    }
}
