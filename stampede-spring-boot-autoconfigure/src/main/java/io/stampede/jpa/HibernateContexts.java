package io.stampede.jpa;

import io.stampede.copy.ValueCopier;
import io.stampede.transaction.PersistenceContexts;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.hibernate.engine.spi.SessionImplementor;
import org.jspecify.annotations.Nullable;

/** Answers for the Hibernate sessions that are bound to the calling thread, whichever factories they belong to. */
public final class HibernateContexts implements PersistenceContexts {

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
    public @Nullable Long firstRead() {
        Long earliest = null;
        for (SessionImplementor session : sessions.bound()) {
            Long first = session.getPersistenceContextInternal().getNumberOfManagedEntities() == 0
                    ? null
                    : sessions.watch(session).firstRead();
            if (first != null && (earliest == null || first < earliest)) {
                earliest = first;
            }
        }
        return earliest;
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
