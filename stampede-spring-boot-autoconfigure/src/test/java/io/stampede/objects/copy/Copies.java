package io.stampede.objects.copy;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.util.function.Supplier;

/** What the tests of this package share. */
final class Copies {

    static final ValueCopier COPIER = new ValueCopier();

    /** A mutable object that is equal only to itself. */
    static class Box {
        Object content;

        Box(Object content) {
            this.content = content;
        }
    }

    /** Like a box, but it may be the key of a map that is copied. */
    @Entity
    static class EntityBox extends Box {
        @Id
        long id;

        EntityBox(Object content) {
            super(content);
        }
    }

    /** A mutable object that is equal by its name. */
    static final class Named implements Comparable<Named> {
        String name;

        Named(String name) {
            this.name = name;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Named named && name.equals(named.name);
        }

        @Override
        public int hashCode() {
            return name.hashCode();
        }

        @Override
        public int compareTo(Named other) {
            return name.compareTo(other.name);
        }

        @Override
        public String toString() {
            return name;
        }
    }

    private Copies() {}

    static <T> T copy(T value) {
        return copies(COPIER, value).get();
    }

    @SuppressWarnings("unchecked")
    static <T> Supplier<T> copies(ValueCopier copier, T value) {
        Snapshot snapshot = copier.snapshot(value);
        assertThat(snapshot.refusal()).isNull();
        return () -> (T) CopyOnRead.open(snapshot.content());
    }
}
