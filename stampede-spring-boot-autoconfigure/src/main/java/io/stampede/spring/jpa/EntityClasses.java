package io.stampede.spring.jpa;

import jakarta.persistence.Embeddable;
import jakarta.persistence.Entity;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.proxy.HibernateProxy;

/** The classes whose changes Hibernate writes: entities, their proxies, their collections and their embedded parts. */
final class EntityClasses {

    private record Classification(boolean managed, int generation) {}

    private final Sessions sessions;
    private final Map<Class<?>, Classification> answers = new ConcurrentHashMap<>();

    EntityClasses(Sessions sessions) {
        this.sessions = sessions;
    }

    boolean contains(Class<?> type) {
        int generation = sessions.generation();
        Classification answer = answers.get(type);
        if (answer == null || answer.generation != generation) {
            answer = new Classification(isManaged(type), generation);
            answers.put(type, answer);
        }
        return answer.managed;
    }

    /** The factories are asked last, for a class that is mapped in {@code orm.xml} and so has no annotation. */
    private boolean isManaged(Class<?> type) {
        return HibernateProxy.class.isAssignableFrom(type)
                || PersistentCollection.class.isAssignableFrom(type)
                || type.isAnnotationPresent(Entity.class)
                || (type.isAnnotationPresent(Embeddable.class) && !type.isRecord())
                || sessions.readyFactories().stream()
                        .anyMatch(factory -> factory.getMappingMetamodel().findEntityDescriptor(type) != null);
    }
}
