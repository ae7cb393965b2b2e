package io.stampede.spring.jdbc;

import io.stampede.core.cache.Writes;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;

/**
 * One borrowed connection. It tells the thread's load what each statement reads, and evicts what a commit has written before
 * that commit returns. It evicts even if the commit or an auto-committed statement throws, since the write may have happened.
 *
 * <p>The monitor covers the sets of groups, which a load may read while another thread uses the connection.
 */
final class WatchedConnection implements InvocationHandler {

    /** The connections that each thread has run statements on. The keys are weak, in case one is never closed. */
    private static final ThreadLocal<Map<WatchedConnection, Boolean>> OF_THREAD =
            ThreadLocal.withInitial(() -> new WeakHashMap<>(2));

    static final Object[] NO_ARGUMENTS = {};

    private static final Access ESCAPE = new Access(
            Access.READS_ALL,
            Access.WRITES_ALL,
            /* mayCommit= */ false,
            /* changesSchema= */ false,
            "A load used the driver's own connection or an updatable result set, and so evicted itself.");

    private final Connection target;
    private final CurrentSchema schema;
    private final TableEvictions evictions;

    /** All that the connection has read or written. A session on it may answer from that without any SQL. */
    private final Set<String> touched = new HashSet<>(4);

    private final Set<String> uncommitted = new HashSet<>(4);
    private long firstUsed = Long.MAX_VALUE;
    private volatile boolean changedSchema;

    /** Whether the application has got an object through which it can write unseen. */
    private volatile boolean escaped;

    private volatile boolean closed;

    private WatchedConnection(Connection target, CurrentSchema schema, TableEvictions evictions) {
        this.target = target;
        this.schema = schema;
        this.evictions = evictions;
    }

    static Connection of(Connection target, CurrentSchema schema, TableEvictions evictions) {
        return proxy(Connection.class, new WatchedConnection(target, schema, evictions));
    }

    static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(
                Proxy.newProxyInstance(WatchedConnection.class.getClassLoader(), new Class<?>[] {type}, handler));
    }

    /** The connection behind one of these proxies, or null for any other object. */
    static @Nullable Connection behind(@Nullable Object object) {
        return object != null
                        && Proxy.isProxyClass(object.getClass())
                        && Proxy.getInvocationHandler(object) instanceof WatchedConnection watched
                ? watched.target
                : null;
    }

    /** Makes a load that begins now depend on what this thread's open connections have touched so far. */
    static void addEarlierReadsTo(LoadTables load) {
        OF_THREAD.get().keySet().forEach(connection -> connection.addTouchedTo(load));
    }

    private synchronized void addTouchedTo(LoadTables load) {
        if (!closed && !touched.isEmpty()) {
            load.readEarlier(touched, firstUsed, !Collections.disjoint(touched, uncommitted));
        }
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, @Nullable Object @Nullable [] given) throws Throwable {
        @Nullable Object[] arguments = given == null ? NO_ARGUMENTS : given;
        switch (method.getName()) {
            case "createStatement" -> {
                return statement(proxy, method, arguments, null);
            }
            case "prepareStatement", "prepareCall" -> {
                return statement(proxy, method, arguments, (String) arguments[0]);
            }
            case "rollback" -> {
                Object result = forward(proxy, target, method, arguments);
                if (arguments.length == 0) {
                    rolledBack();
                }
                return result;
            }
            // The last four commit in some drivers. A JTA transaction goes on after the close.
            case "commit", "setAutoCommit", "setTransactionIsolation", "close", "abort" -> {
                try {
                    return forward(proxy, target, method, arguments);
                } finally {
                    mayHaveCommitted(method.getName(), arguments);
                }
            }
            default -> {
                return forward(proxy, target, method, arguments);
            }
        }
    }

    /** Calls the driver's object. A proxy equals only itself. */
    @Nullable
    Object forward(Object proxy, Object to, Method method, @Nullable Object[] arguments) throws Throwable {
        if (method.getName().equals("equals")) {
            return proxy == arguments[0];
        }
        Object result = AopUtils.invokeJoinpointUsingReflection(to, method, arguments);
        if (method.getName().equals("unwrap")) {
            escape();
        }
        return result;
    }

    private Object statement(Object proxy, Method method, @Nullable Object[] arguments, @Nullable String sql)
            throws Throwable {
        Statement statement = (Statement) Objects.requireNonNull(forward(proxy, target, method, arguments));
        int concurrency = sql == null ? 1 : 2;
        if (arguments.length > concurrency
                && Integer.valueOf(ResultSet.CONCUR_UPDATABLE).equals(arguments[concurrency])) {
            escape();
        }
        return proxy(method.getReturnType(), new WatchedStatement(statement, sql, this, (Connection) proxy));
    }

    private void escape() {
        escaped = true;
        begins(ESCAPE);
        ran(ESCAPE, /* returnedRows= */ true);
    }

    /** Called before a statement runs. */
    Access begins(String sql) {
        Access access = schema.get().accessOf(sql);
        begins(access);
        return access;
    }

    private synchronized void begins(Access access) {
        if (firstUsed == Long.MAX_VALUE) {
            firstUsed = evictions.now();
        }
        touched.addAll(access.reads());
        Map<WatchedConnection, Boolean> open = OF_THREAD.get();
        if (open.put(this, true) == null) {
            open.keySet().removeIf(connection -> connection.closed);
        }
    }

    /** Called after a statement has run or thrown. {@link #endOfCall} must follow if it may have written. */
    void ran(Access access, boolean returnedRows) {
        LoadTables load = LoadTables.current();
        synchronized (this) {
            if (load != null && (returnedRows || access.mayCommit())) {
                load.read(access, !Collections.disjoint(access.reads(), uncommitted));
            }
            uncommitted.addAll(access.writes());
        }
        changedSchema |= access.changesSchema();
        if (!access.writes().isEmpty() && !isAutoCommit()) {
            // The thread's innermost transaction may be another manager's, so its commit need not end these writes.
            evictions.written(access.writes(), new Writes.Repeat(this, () -> evictWritten(/* committed= */ false)));
        }
    }

    /** Evicts what the statements of one call have committed by themselves. */
    void endOfCall(boolean mayCommit) {
        boolean committed = isAutoCommit();
        if (committed || mayCommit) {
            evictWritten(committed);
        }
    }

    /** A connection that cannot answer has broken, and its transaction is over. */
    private boolean isAutoCommit() {
        try {
            return target.getAutoCommit();
        } catch (SQLException broken) {
            return true;
        }
    }

    private void mayHaveCommitted(String method, @Nullable Object[] arguments) {
        boolean wasClosed = closed;
        closed |= method.equals("close") || method.equals("abort");
        if (!wasClosed) {
            evictWritten(
                    method.equals("commit") || (method.equals("setAutoCommit") && Boolean.TRUE.equals(arguments[0])));
        }
    }

    private void rolledBack() {
        synchronized (this) {
            uncommitted.clear();
        }
        if (changedSchema) {
            changedSchema = false;
            evictions.schemaChanged();
        }
    }

    /** @param committed whether the writes are sure to be over, so that nothing need evict for them again */
    private void evictWritten(boolean committed) {
        Collection<String> groups;
        synchronized (this) {
            if (uncommitted.isEmpty() && !escaped && !changedSchema) {
                return;
            }
            groups = escaped ? Access.WRITES_ALL : new ArrayList<>(uncommitted);
            if (committed) {
                uncommitted.clear();
            }
        }
        if (changedSchema) {
            changedSchema = !committed;
            evictions.schemaChanged();
        }
        if (!groups.isEmpty()) {
            evictions.evict(groups);
        }
    }
}
