package io.stampede.spring.jpa;

import io.stampede.objects.copy.ValueCopier;
import io.stampede.spring.transaction.PersistenceContexts;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.hibernate.engine.spi.FilterDefinition;
import org.hibernate.engine.spi.SessionImplementor;
import org.jspecify.annotations.Nullable;

/** Answers for the Hibernate sessions that are bound to the calling thread, whichever factories they belong to. */
public final class HibernateContexts implements PersistenceContexts {

    private static final String TENANT_FILTER = "_tenantId";

    private final Sessions sessions;
    private final ValueCopier copier;
    private final EntityClasses entityClasses;

    public HibernateContexts(Sessions sessions, ValueCopier copier) {
        this.sessions = sessions;
        this.copier = copier;
        entityClasses = new EntityClasses(sessions);
    }

    @Override
    public boolean inUse() {
        return sessions.hasFactories();
    }

    @Override
    public void transactionBegan() {
        sessions.bound().forEach(sessions::watch);
    }

    /**
     * Every session has the filters that are enabled automatically, but their parameters may differ. The filter of {@code
     * TenantId} does not count, because a background load compares its {@code KeyScope} with the caller's.
     */
    @Override
    public Set<String> ownFilters() {
        Set<String> own = new TreeSet<>();
        for (SessionImplementor session : sessions.bound()) {
            Set<String> enabled = session.getLoadQueryInfluencers().getEnabledFilterNames();
            Set<String> differing = new HashSet<>(enabled);
            for (FilterDefinition automatic : session.getFactory().getAutoEnabledFilters()) {
                if (!enabled.contains(automatic.getFilterName())) {
                    differing.add(automatic.getFilterName());
                } else if (automatic.getParameterNames().isEmpty()) {
                    differing.remove(automatic.getFilterName());
                }
            }
            own.addAll(differing);
        }
        own.remove(TENANT_FILTER);
        return own;
    }

    @Override
    public @Nullable Long firstRead() {
        sessions.loadBegins();
        Long earliest = null;
        for (SessionImplementor session : sessions.bound()) {
            SessionWatch watch = sessions.watch(session);
            Long first = session.getPersistenceContextInternal().getNumberOfManagedEntities() == 0
                    ? null
                    : watch.firstRead();
            if (first != null && (earliest == null || first < earliest)) {
                earliest = first;
            }
        }
        return earliest;
    }

    @Override
    public boolean holdUntracedEntities() {
        return sessions.bound().stream()
                .anyMatch(session -> session.getPersistenceContextInternal().getNumberOfManagedEntities() > 0
                        && !sessions.watch(session).isTraced());
    }

    @Override
    public boolean holdConnection() {
        return sessions.bound().stream()
                .anyMatch(session ->
                        session.getJdbcCoordinator().getLogicalConnection().isPhysicallyConnected());
    }

    @Override
    public boolean haveUnsavedChanges() {
        return sessions.bound().stream().anyMatch(UnsavedChanges::existIn);
    }

    @Override
    public boolean holdsEntities(Object value) {
        return copier.classesIn(value).stream().anyMatch(entityClasses::contains);
    }

    @Override
    public Predicate<Object> holdsManagedEntities() {
        List<Object> managed = sessions.bound().stream()
                .flatMap(session ->
                        Arrays.stream(session.getPersistenceContextInternal().reentrantSafeEntityEntries()))
                .map(Map.Entry::getKey)
                .toList();
        return value -> copier.holdsAny(value, managed);
    }
}
