package io.stampede.spring.jpa;

import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import java.util.List;
import java.util.Optional;
import org.springframework.data.repository.ListCrudRepository;

/** A repository that evicts by key, as docs/jpa.md describes. */
public interface Books extends ListCrudRepository<Book, Long> {

    @Override
    @StampedeSafe(name = "books", ttl = "10m")
    Optional<Book> findById(Long id);

    @Override
    @StampedeEvict(name = "books", key = "#result.id")
    <S extends Book> S save(S book);

    @Override
    @StampedeEvict(name = "books", key = "#book.id")
    void delete(Book book);

    @Override
    @StampedeEvict(name = "books")
    void deleteById(Long id);

    @Override
    @StampedeEvict(name = "books", allEntries = true)
    <S extends Book> List<S> saveAll(Iterable<S> books);

    @Override
    @StampedeEvict(name = "books", allEntries = true)
    void deleteAllById(Iterable<? extends Long> ids);

    @Override
    @StampedeEvict(name = "books", allEntries = true)
    void deleteAll(Iterable<? extends Book> books);

    @Override
    @StampedeEvict(name = "books", allEntries = true)
    void deleteAll();

    /** Not in the docs: it bypasses the cache, which start-up must notice. */
    default String titleOf(long id) {
        return findById(id).orElseThrow().getTitle();
    }
}
