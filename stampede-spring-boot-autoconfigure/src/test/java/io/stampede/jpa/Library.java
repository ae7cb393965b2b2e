package io.stampede.jpa;

import io.stampede.Refresh;
import io.stampede.StampedeBatch;
import io.stampede.StampedeSafe;
import jakarta.persistence.EntityManager;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageImpl;

/** Cached methods that return entities in several shapes, or values that are built from them. */
class Library {

    record Offer(String label, Object item) {}

    private final EntityManager entities;
    private final AtomicInteger loads = new AtomicInteger();
    private volatile Runnable duringLoad = () -> {};

    Library(EntityManager entities) {
        this.entities = entities;
    }

    /** The number of loads since this was last called. */
    int takeLoads() {
        return loads.getAndSet(0);
    }

    void duringLoad(Runnable action) {
        duringLoad = action;
    }

    private Book load(long id) {
        loads.incrementAndGet();
        Book book = entities.find(Book.class, id);
        duringLoad.run();
        return book;
    }

    @StampedeSafe(name = "titles", staleWhileRevalidate = "1m", refresh = Refresh.CALLER)
    String title(long id) {
        return load(id).getTitle();
    }

    @StampedeSafe(name = "offers")
    Offer offer(long id) {
        return new Offer("new", load(id));
    }

    @StampedeSafe(name = "pages")
    Page<Book> page(long id) {
        return new PageImpl<>(List.of(load(id)));
    }

    @StampedeSafe(name = "uncopied")
    Book uncopied(long id) {
        return load(id);
    }

    /** This entity has no unfetched relation, so Redis can hold it. */
    @StampedeSafe(name = "teachers")
    Book.Author teacher(long id) {
        return entities.find(Book.Author.class, id);
    }

    @StampedeSafe(name = "batches")
    @StampedeBatch
    Map<Long, Book> batch(List<Long> ids) {
        Map<Long, Book> books = new HashMap<>();
        ids.forEach(id -> books.put(id, load(id)));
        return books;
    }
}
