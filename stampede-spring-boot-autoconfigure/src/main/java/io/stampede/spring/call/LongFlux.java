package io.stampede.spring.call;

import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The result of a {@code Flux} that has too many elements to cache. As a list it holds the first of them. As a publisher it
 * gives all of them to one subscriber, and a result that is a publisher is neither stored nor shared.
 */
final class LongFlux extends AbstractList<Object> implements Publisher<Object> {

    private static final int MAX_ELEMENTS = 100_000;
    private static final int PREFETCH = 256;

    private final List<Object> start;
    private final Flux<Object> all;

    private LongFlux(List<Object> start, Flux<Object> all) {
        this.start = start;
        this.all = all;
    }

    /**
     * Collects the elements in a list, which is a {@code LongFlux} if there are too many.
     *
     * @param subscriberGone completes when nobody can come for the rest any more
     */
    static Mono<Object> collect(Publisher<?> publisher, Mono<Void> subscriberGone) {
        AtomicLong count = new AtomicLong();
        // The first buffer ends with the element that is one too many, and each later element has its own.
        return Flux.<Object>from(publisher)
                .limitRate(PREFETCH)
                .bufferUntil(element -> count.incrementAndGet() > MAX_ELEMENTS)
                .defaultIfEmpty(new ArrayList<>())
                .<Object>switchOnFirst(
                        (first, buffers) -> {
                            List<Object> start = first.get();
                            if (start == null || start.size() <= MAX_ELEMENTS) {
                                return buffers;
                            }
                            // This cancels the source if nobody has subscribed to the rest, and is refused otherwise.
                            subscriberGone
                                    .then(buffers.next())
                                    .onErrorComplete()
                                    .subscribe();
                            return Mono.just(new LongFlux(start, buffers.flatMapIterable(buffer -> buffer)));
                        },
                        /* cancelSourceOnComplete= */ false)
                .single();
    }

    /** The elements of a list that {@link #collect} has made, or that came from the cache. */
    static Flux<?> elementsOf(Object list) {
        return list instanceof LongFlux tooLong ? tooLong.all : Flux.fromIterable((List<?>) list);
    }

    @Override
    public void subscribe(Subscriber<? super Object> subscriber) {
        all.subscribe(subscriber);
    }

    @Override
    public Object get(int index) {
        return start.get(index);
    }

    @Override
    public int size() {
        return start.size();
    }
}
