package io.stampede.spring.jpa;

import jakarta.persistence.EntityManager;
import java.util.function.Consumer;
import org.springframework.beans.BeansException;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;

/**
 * Adds a callback for each {@code EntityManager} that one of Spring's factory beans opens. Spring has room for one such
 * initializer and no getter for it, so the application's own must be read from a private field.
 *
 * @param field the name of that field
 */
record EntityManagerInitializers(String field) {

    static final EntityManagerInitializers SPRINGS = new EntityManagerInitializers("entityManagerInitializer");

    /** Returns false, and leaves the factory as it is, if the application's initializer cannot be read. */
    @SuppressWarnings("unchecked") // the field's declared type
    boolean add(AbstractEntityManagerFactoryBean factory, Consumer<EntityManager> ours) {
        try {
            Consumer<EntityManager> own =
                    (Consumer<EntityManager>) new DirectFieldAccessor(factory).getPropertyValue(field);
            factory.setEntityManagerInitializer(own == null ? ours : ours.andThen(own));
            return true;
        } catch (BeansException | ClassCastException | LinkageError anotherVersionOfSpring) {
            return false;
        }
    }
}
