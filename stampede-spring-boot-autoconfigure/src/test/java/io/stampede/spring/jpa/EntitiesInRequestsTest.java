package io.stampede.spring.jpa;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import io.stampede.Mode;
import io.stampede.Stampede;
import io.stampede.StampedeCache;
import io.stampede.core.cache.Caches;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.WaitingThreads;
import io.stampede.spring.jpa.Book.Author;
import io.stampede.testing.Slow;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.hibernate.Hibernate;
import org.hibernate.LazyInitializationException;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.stat.Statistics;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.data.domain.ScrollPosition;
import org.springframework.data.domain.Window;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

@Slow
@ParameterizedClass(name = "{0}, open-in-view {1}")
@CsvSource({"LOCAL, true", "LOCAL, false", "LEASE, true", "LEASE, false"})
class EntitiesInRequestsTest extends FleetTest {

    private static WebApplication app;

    private final boolean openInView;
    private final Books books = app.bean(Books.class);
    private final Library library = app.bean(Library.class);
    private final EntityManager entities = app.bean(EntityManager.class);
    private final Stampede stampede = app.bean(Stampede.class);
    private final Statistics statistics =
            app.bean(EntityManagerFactory.class).unwrap(SessionFactory.class).getStatistics();
    private long id;
    private long authorId;
    private long teacherId;

    EntitiesInRequestsTest(Mode mode, boolean openInView) {
        this.openInView = openInView;
    }

    @BeforeParameterizedClassInvocation
    static void start(Mode mode, boolean openInView) {
        app = new WebApplication(mode, openInView, sharedRedis());
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        app.close();
    }

    @BeforeEach
    void addABook() {
        Book book = new Book();
        book.setTitle("old");
        book.author = new Author("Ann", new Author("Tom", null));
        book.add("one");
        book.add("two");
        book.tags.add("tag");
        book.notes.put("note", "text");
        writing(() -> entities.persist(book));
        id = book.id;
        authorId = book.author.getId();
        teacherId = book.author.getTeacher().getId();
        library.duringLoad(() -> {});
        library.takeLoads();
    }

    @Test
    void aDefaultMethodOfARepositoryIsNamedAsSelfInvocation() {
        assertThat(books.titleOf(id)).isEqualTo("old");

        assertThat(stampede.cache("books").contains(id)).isFalse();
        assertThat(app.bean(Caches.class).find("books").stats().selfInvocations())
                .singleElement()
                .asString()
                .contains("Books.titleOf calls findById");
    }

    @Test
    void aRejectedFormLeavesNoTrace() {
        assertThat(app.post("/books/" + id + "?title=miss")).isEqualTo("rejected miss");
        assertThat(app.post("/books/" + id + "?title=hit")).isEqualTo("rejected hit");

        app.request(() -> assertThat(books.save(cached()).getTitle()).isEqualTo("old"));
        inDatabase(book -> assertThat(book.getTitle()).isEqualTo("old"));
    }

    @Test
    void aChangeThatRollsBackLeavesNoTrace() {
        for (int i = 0; i < 2; i++) {
            app.request(() -> app.bean(TransactionTemplate.class).executeWithoutResult(status -> {
                cached().setTitle("never");
                status.setRollbackOnly();
            }));
            app.request(() -> assertThat(cached().getTitle()).isEqualTo("old"));
        }
    }

    @Test
    void aWriteTransactionGetsManagedEntitiesInEveryShape() {
        List<Supplier<Book>> shapes = List.of(
                this::cached,
                () -> (Book) library.offer(id).item(),
                () -> library.page(id).getContent().get(0),
                () -> library.batch(List.of(id)).get(id),
                () -> library.uncopied(id),
                () -> (Book) ((Supplier<?>) library.captured(id).item()).get(),
                () -> library.future(id, CompletableFuture.completedFuture(true))
                        .join(),
                () -> library.mono(id).block(),
                () -> stampede.cache("books").get(id, () -> entities.find(Book.class, id)));
        for (Supplier<Book> shape : shapes) {
            String title = "new " + shapes.indexOf(shape);
            Runnable read = () -> assertThat(shape.get().id).isEqualTo(id);
            app.request(read);
            app.request(() -> assertThat(statements(read)).as(title).isZero());

            app.request(() -> writing(() -> shape.get().setTitle(title)));

            inDatabase(book -> assertThat(book.getTitle()).isEqualTo(title));
        }
    }

    @Test
    void aWriteTransactionGetsAManagedEntityThatRedisCanHold() {
        app.request(() -> library.teacher(teacherId));

        app.request(() -> writing(() -> library.teacher(teacherId).setName("Tim")));

        inDatabase(book -> assertThat(book.author.getTeacher().getName()).isEqualTo("Tim"));
    }

    @Test
    void aWriteTransactionIsServedValuesWithoutEntities() {
        app.request(() -> library.title(id));

        app.request(() -> writing(() -> assertThat(library.title(id)).isEqualTo("old")));

        assertThat(library.takeLoads()).isOne();
    }

    @Test
    void aHitInAWriteTransactionIsCopiedOnce() {
        app.request(() -> library.shelf(id));
        int before = Library.Shelf.MADE.get();

        app.request(() -> writing(() -> library.shelf(id)));

        assertThat(Library.Shelf.MADE).hasValue(before + 1);
    }

    @Test
    void anEntityThatALambdaHasCapturedIsPrivateToo() {
        Supplier<Book> captured =
                () -> (Book) ((Supplier<?>) library.captured(id).item()).get();

        app.request(() -> captured.get().setTitle("unsaved"));

        app.request(() -> assertThat(captured.get().getTitle()).isEqualTo("old"));
        assertThat(library.takeLoads()).isOne();
    }

    @Test
    void aWindowTellsThePositionsOfItsOwnCopies() {
        AtomicReference<ScrollPosition> position = new AtomicReference<>();
        app.request(() -> {
            Window<Book> miss = library.window(id);
            position.set(miss.positionAt(0));
            miss.getContent().get(0).setTitle("unsaved");
        });

        app.request(() -> assertThat(library.window(id).positionAt(0)).isEqualTo(position.get()));
        assertThat(library.takeLoads()).isOne();
    }

    @Test
    void aChangeThatTheCallerMakesWhileTheirFutureIsPendingIsNotStored() {
        app.request(() -> inContext(() -> {
            CompletableFuture<Boolean> signal = new CompletableFuture<>();
            CompletableFuture<Book> pending = library.future(id, signal);
            entities.find(Book.class, id).setTitle("unsaved");
            signal.complete(true);
            pending.join();
        }));

        app.request(() -> assertThat(library.future(id, CompletableFuture.completedFuture(true))
                        .join()
                        .getTitle())
                .isEqualTo("old"));
    }

    @Test
    void anEntityThatAnotherThreadHasReadIsCached() {
        for (int i = 0; i < 2; i++) {
            app.request(() -> inContext(() -> {
                entities.find(Book.class, id);
                Book book = library.onAnotherThread(id).join();
                assertThat(book.getTitle()).isEqualTo("old");
                book.setTitle("unsaved");
            }));
        }

        assertThat(library.takeLoads()).isOne();
    }

    @Test
    void aWriteTransactionThatJoinsALoadGetsAManagedEntity() {
        whileALoadRuns(
                () -> library.offer(id),
                1,
                () -> writing(() -> ((Book) library.offer(id).item()).setTitle("new")));

        inDatabase(book -> assertThat(book.getTitle()).isEqualTo("new"));
    }

    @Test
    void aWriteTransactionThatJoinsAnAsynchronousLoadGetsAManagedEntity() {
        Supplier<Book> future = () ->
                library.future(id, CompletableFuture.completedFuture(true)).join();

        whileALoadRuns(
                () -> future.get().setTitle("unsaved"),
                1,
                () -> writing(() -> future.get().setTitle("new")));

        inDatabase(book -> assertThat(book.getTitle()).isEqualTo("new"));
    }

    @Test
    void requestsThatHaveReadSomethingShareOneLoad() {
        Runnable usual = () -> inContext(() -> {
            entities.find(Author.class, authorId);
            assertThat(((Book) library.offer(id).item()).headings()).containsExactly("one", "two");
        });

        whileALoadRuns(usual, 3, usual);
        app.request(usual);

        assertThat(library.takeLoads()).isOne();
    }

    @Test
    void anEntityThatWasReadBeforeAnEvictionIsNotStored() {
        StampedeCache titles = stampede.cache("titles");
        app.request(() -> inContext(() -> {
            Book read = entities.find(Book.class, id);
            app.request(() -> {
                Book book = cached();
                book.setTitle("new");
                books.save(book);
                titles.evict(id);
            });

            assertThat(cached().getTitle()).isEqualTo("old");
            assertThat(library.title(id)).isEqualTo("old");
            assertThat(titles.get(id, read::getTitle)).isEqualTo("old");
            titles.put(id, read.getTitle());
        }));

        app.request(() ->
                assertThat(List.of(cached().getTitle(), library.title(id))).containsOnly("new"));
    }

    @Test
    void nothingIsStoredFromAContextWithUnsavedChanges() {
        List<Consumer<Book>> changes = List.of(
                book -> book.setTitle("unsaved"),
                book -> book.size.pages++,
                book -> book.author = new Author("Nobody", null),
                book -> book.author.setName("unsaved"),
                book -> book.add("unsaved"),
                book -> book.tags.clear(),
                book -> book.notes = null,
                book -> ((Session) entities.getDelegate()).remove(book));
        StampedeCache titles = stampede.cache("titles");
        int preUpdates = Book.PRE_UPDATES.get();
        for (Consumer<Book> change : changes) {
            app.request(() -> inContext(() -> {
                Book book = entities.find(Book.class, id);
                change.accept(book);

                assertThat(statements(() -> {
                            books.findById(id);
                            titles.get(id, book::getTitle);
                            titles.put(id, book.getTitle());
                        }))
                        .isZero();
            }));

            assertThat(List.of(stampede.cache("books").contains(id), titles.contains(id)))
                    .as("change %d", changes.indexOf(change))
                    .containsOnly(false);
        }
        assertThat(Book.PRE_UPDATES).hasValue(preUpdates);
    }

    @Test
    void aChangeThatTheLoadItselfLeavesUnsavedIsNotStored() {
        library.duringLoad(() -> entities.find(Book.class, id).setTitle("unsaved"));

        app.request(() -> inContext(() -> assertThat(library.title(id)).isEqualTo("unsaved")));

        assertThat(stampede.cache("titles").contains(id)).isFalse();
    }

    @Test
    void aRequestWithUnsavedChangesLeavesARefreshToTheNext() {
        app.request(() -> library.title(id));
        stampede.cache("titles").expire(id);

        app.request(() -> inContext(() -> {
            entities.find(Book.class, id).setTitle("unsaved");
            assertThat(library.title(id)).isEqualTo("old");
        }));
        assertThat(library.takeLoads()).isOne();

        app.request(() -> assertThat(library.title(id)).isEqualTo("old"));
        assertThat(library.takeLoads()).isOne();
    }

    @Test
    void aChangeThatHasBeenSavedDoesNotKeepALoadOutOfTheCache() {
        app.request(() -> writing(() -> {
            Book book = entities.find(Book.class, id);
            book.setTitle("new");
            book.add("three");
            book.tags.add("other");
            entities.flush();
            library.title(id);
        }));

        app.request(() -> assertThat(library.title(id)).isEqualTo("new"));
        assertThat(library.takeLoads()).isOne();
    }

    @Test
    void aHitRunsNoQueryAndItsRelationsLoadOnFirstUse() {
        app.request(this::cached);
        app.request(() -> inContext(() -> {
            statistics.clear();
            Book hit = cached();
            assertThat(hit.author.getId()).isEqualTo(authorId);
            assertThat(List.of(hit.author, hit.chapters, hit.tags, hit.notes)).noneMatch(Hibernate::isInitialized);
            assertThat(statistics.getPrepareStatementCount()).isZero();

            assertThat(hit.headings()).containsExactly("one", "two");
            assertThat(hit.chapters.get(0).book).isSameAs(hit);
            assertThat(hit.author.getTeacher().getName()).isEqualTo("Tom");
            assertThat(Hibernate.size(hit.tags)).isOne();
            Hibernate.initialize(hit.notes);
            assertThat(List.of(hit.author, hit.chapters, hit.tags, hit.notes)).allMatch(Hibernate::isInitialized);
            assertThat(hit.notes).containsEntry("note", "text");
        }));
        app.request(() -> assertThat(Hibernate.isInitialized(cached().chapters)).isFalse());
    }

    @Test
    void theRelationsOfAHitThrowWithoutAContext() {
        List<Book> found = new ArrayList<>();
        app.request(() -> found.add(cached()));
        app.request(() -> inContext(() -> found.add(cached())));
        found.add(cached());

        for (Book book : found) {
            assertThat(book.author.getId()).isEqualTo(authorId);
            assertThatExceptionOfType(LazyInitializationException.class).isThrownBy(book.author::getName);
            assertThatExceptionOfType(LazyInitializationException.class).isThrownBy(book.chapters::size);
        }
    }

    @Test
    void aHitIsRenderedAsTheMissWas() {
        if (openInView) {
            String miss = app.get("/books/" + id);
            assertThat(app.get("/books/" + id)).isEqualTo(miss).contains("two", "Tom", "text");
        } else {
            assertThatExceptionOfType(RuntimeException.class).isThrownBy(() -> app.get("/books/" + id));
            assertThatExceptionOfType(RuntimeException.class).isThrownBy(() -> app.get("/books/" + id));
        }
        assertThat(stampede.cache("books").contains(id)).isTrue();
    }

    @Test
    void changingAHitWritesNothing() {
        app.request(this::cached);

        app.request(() -> {
            inContext(() -> {
                Book hit = cached();
                hit.setTitle("unsaved");
                hit.author.setName("unsaved");
                hit.chapters.get(0).heading = "unsaved";
                hit.chapters.remove(1);
                hit.tags.clear();
            });
            writing(entities::flush);
        });

        inDatabase(book -> assertThat(describe(book)).isEqualTo("old by Ann [one, two] [tag] {note=text}"));
    }

    @Test
    void savingAHitKeepsWhatWasNotFetched() {
        app.request(this::cached);

        app.request(() -> {
            Book hit = cached();
            hit.setTitle("new");
            books.save(hit);
        });

        inDatabase(book -> assertThat(describe(book)).isEqualTo("new by Ann [one, two] [tag] {note=text}"));
    }

    @Test
    void savingAHitCascadesAndRemovesOrphans() {
        app.request(this::cached);

        app.request(() -> {
            AtomicReference<Book> changed = new AtomicReference<>();
            inContext(() -> {
                Book hit = cached();
                hit.author.setName("Amy");
                hit.chapters.remove(0);
                hit.chapters.get(0).heading = "a";
                hit.add("b");
                hit.tags.remove("tag");
                hit.notes.put("note", "new");
                changed.set(hit);
            });
            books.save(changed.get());
        });

        inDatabase(book -> assertThat(describe(book)).isEqualTo("old by Amy [a, b] [] {note=new}"));
    }

    @Test
    void aHitCanBeCachedAgainAndReferredTo() {
        app.request(this::cached);
        app.request(() -> inContext(() -> stampede.cache("uncopied").put(id, cached())));

        app.request(() -> inContext(
                () -> assertThat(describe(library.uncopied(id))).isEqualTo("old by Ann [one, two] [tag] {note=text}")));
        app.request(() -> {
            Book hit = cached();
            Book.Chapter chapter = new Book.Chapter();
            chapter.heading = "z";
            chapter.book = hit;
            writing(() -> entities.persist(chapter));
        });

        assertThat(library.takeLoads()).isZero();
        inDatabase(book -> assertThat(describe(book)).isEqualTo("old by Ann [one, two, z] [tag] {note=text}"));
    }

    @Test
    void neitherTheCacheNorAHitKeepsASessionAlive() {
        List<WeakReference<Object>> sessions = new ArrayList<>();
        List<Book> hits = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            app.request(() -> inContext(() -> {
                sessions.add(new WeakReference<>(entities.getDelegate()));
                hits.clear();
                hits.addAll(List.of(cached(), library.uncopied(id)));
            }));
        }

        await().until(() -> {
            System.gc();
            return sessions.stream().allMatch(session -> session.get() == null);
        });
        assertThat(hits).extracting(Book::getTitle).containsExactly("old", "old");
    }

    @Test
    void everySaveMethodOfTheDocumentedRepositoryEvicts() {
        List<Consumer<Book>> saves = List.of(books::save, book -> books.saveAll(List.of(book)));
        for (Consumer<Book> save : saves) {
            String title = "new " + saves.indexOf(save);
            app.request(this::cached);
            app.request(() -> writing(() -> {
                Book book = cached();
                book.setTitle(title);
                save.accept(book);
            }));

            app.request(() -> assertThat(cached().getTitle()).isEqualTo(title));
        }
    }

    @Test
    void everyDeleteMethodOfTheDocumentedRepositoryEvicts() {
        List<Consumer<Book>> deletes = List.of(
                books::delete,
                book -> books.deleteById(book.id),
                book -> books.deleteAllById(List.of(book.id)),
                book -> books.deleteAll(List.of(book)),
                book -> books.deleteAll());
        for (Consumer<Book> delete : deletes) {
            addABook();
            app.request(this::cached);
            assertThat(stampede.cache("books").contains(id)).isTrue();

            app.request(() -> delete.accept(cached()));

            app.request(() -> assertThat(books.findById(id)).isEmpty());
        }
    }

    private Book cached() {
        return books.findById(id).orElseThrow();
    }

    private static String describe(Book book) {
        return book.getTitle() + " by " + book.author.getName() + " " + book.headings() + " " + book.tags + " "
                + book.notes;
    }

    private void writing(Runnable code) {
        app.bean(TransactionTemplate.class).executeWithoutResult(status -> code.run());
    }

    /** Without open-in-view, only a transaction keeps a persistence context open from one call to the next. */
    private void inContext(Runnable code) {
        if (openInView) {
            code.run();
        } else {
            TransactionTemplate readOnly = new TransactionTemplate(app.bean(PlatformTransactionManager.class));
            readOnly.setReadOnly(true);
            readOnly.executeWithoutResult(status -> code.run());
        }
    }

    private void inDatabase(Consumer<Book> check) {
        writing(() -> check.accept(entities.find(Book.class, id)));
    }

    private long statements(Runnable code) {
        long before = statistics.getPrepareStatementCount();
        code.run();
        return statistics.getPrepareStatementCount() - before;
    }

    /** Holds the first request's load until that many other requests wait for it. */
    private void whileALoadRuns(Runnable first, int others, Runnable other) {
        CompletableFuture<Void> loading = new CompletableFuture<>();
        CompletableFuture<Void> release = new CompletableFuture<>();
        library.duringLoad(() -> {
            loading.complete(null);
            release.join();
        });
        List<Thread> threads = new CopyOnWriteArrayList<>();
        List<Caller<Object>> requests = new ArrayList<>(callers(1, i -> {
            app.request(first);
            return null;
        }));
        try {
            await().until(loading::isDone);
            requests.addAll(callers(others, i -> {
                app.request(() -> {
                    threads.add(Thread.currentThread());
                    other.run();
                });
                return null;
            }));
            await().until(() ->
                    threads.stream().filter(WaitingThreads::contains).count() == others);
        } finally {
            release.complete(null);
        }
        results(requests);
    }
}
