"""The inner loop of training a CRF tagger: one AdaGrad step for each sentence.

The gradient of a weight is the probability that the lattice gives its tag, or its pair of tags,
less 1 where the corpus has that tag. Wrong tags get a head start, the margin, so that the right
one learns to win by that much.
"""

cimport cython
from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.stdlib cimport free

from hmmfast._kernels.lattice.layers cimport Layer, count_arcs
from hmmfast._kernels.lattice.sums cimport sum_paths
from hmmfast._kernels.lattice.tags cimport TagStep, as_layer, layer_size
from hmmfast._native.buffer cimport Buffer, reserve
from hmmfast._native.platform cimport leading_zeros, prefetch
from hmmfast._support.interrupts cimport must_stop, raise_pending
from hmmfast.text._adagrad cimport descend
from hmmfast.text.cutting._cutter cimport Workspace, release_workspace
from hmmfast.text.cutting._strings cimport Span
from hmmfast.text.tagger._context cimport N_CONTEXT_FEATURES, describe_words, find_features
from hmmfast.text.tagger._tables cimport TagTables
from hmmfast.text.tagger._vocabulary cimport WordTraits
from hmmfast.text.tagger._words cimport Passage, read_passage


# Skipping gradients below this saves most of the steps, and keeps most weights at 0.
cdef double NEGLIGIBLE = 0.005


@cython.final
cdef class CrfTrainer:
    """Word i of the corpus is `chars[spans[i, 0]:spans[i, 1]]`, and has `tags[i]`.

    `weights` is laid out as in _context.pxd, and `transitions` from row to column. Their last axis
    holds a value and its AdaGrad history. The caller makes sure that all of these fit each other.
    """

    cdef const uint32_t[::1] chars
    cdef const int32_t[:, ::1] spans
    cdef const int32_t[::1] tags
    cdef float[:, ::1] weights
    cdef float[:, :, ::1] transitions
    cdef int shift
    cdef float rate, margin

    cdef Workspace work
    cdef Buffer memory
    # Of the present sentence; they point into `work` and `memory`.
    cdef Passage passage
    cdef Layer* layers  # layer t leads into step t + 1
    cdef double* arcs
    cdef double* nodes
    cdef int32_t* answers  # for each step, the corpus's option, or -1
    cdef uint32_t* places  # of the features of each step

    def __cinit__(self, chars, spans, tags, weights, transitions, float rate, float margin):
        self.chars, self.spans, self.tags = chars, spans, tags
        self.weights, self.transitions = weights, transitions
        self.rate, self.margin = rate, margin
        self.shift = leading_zeros(self.weights.shape[0]) + 1

    def __dealloc__(self):
        release_workspace(&self.work)
        free(self.memory.data)

    def learn(self, list models not None, const int64_t[:, ::1] sentences not None):
        """Each sentence is its first word, its end, and the model that gives its lattice."""
        cdef Py_ssize_t i
        cdef TagTables tables
        for i in range(sentences.shape[0]):
            tables = <TagTables?>models[sentences[i, 2]]
            if self.lay_out(tables, sentences[i, 0], sentences[i, 1]) < 0:
                raise_pending()
                raise MemoryError
            sum_paths(self.layers, self.passage.n_steps - 1, self.arcs, self.nodes)
            must_stop(&self.work.unchecked, 1000 * self.passage.n_steps)
            raise_pending()
            self.step_weights()

    cdef int lay_out(self, TagTables tables, Py_ssize_t first, Py_ssize_t stop) noexcept:
        """The lattice of the counted model, with the weights so far added to its arcs."""
        cdef Passage* passage = &self.passage
        cdef const Span* spans = <const Span*>&self.spans[first, 0]
        if read_passage(tables, &self.chars[0], spans, stop - first, &self.work, passage) < 0:
            return -1
        cdef const WordTraits* traits = describe_words(tables, passage, &self.work)
        cdef char* room = self.make_room()
        cdef Py_ssize_t t, i
        cdef uint32_t* places
        if traits == NULL or room == NULL:
            return -1
        self.find_answers(&self.tags[first], tables.free_tag)
        for t in range(1, passage.n_steps):
            if passage.steps[t].n_options > 1:
                places = self.places + t * N_CONTEXT_FEATURES
                find_features(&traits[t], self.shift, places)
                for i in range(N_CONTEXT_FEATURES):
                    prefetch(&self.weights[places[i] + passage.steps[t].options.tag, 0])
        for t in range(1, passage.n_steps):
            self.layers[t - 1] = as_layer(&tables.arcs, &passage.steps[t], room)
            self.add_weights(t, <double*>self.layers[t - 1].scores)
            room += layer_size(&passage.steps[t])
            if must_stop(&self.work.unchecked, layer_size(&passage.steps[t])):
                return -1
        return 0

    cdef char* make_room(self) noexcept:
        """Share `memory` out, and return the part for what the layers point at."""
        cdef const TagStep* steps = self.passage.steps
        cdef Py_ssize_t t, n_steps = self.passage.n_steps, n_arcs = 0, size = 0
        for t in range(1, n_steps):
            n_arcs += steps[t - 1].n_options * steps[t].n_options
            size += layer_size(&steps[t])
        size += (n_arcs + self.passage.n_options) * sizeof(double)
        size += n_steps * (sizeof(Layer) + (N_CONTEXT_FEATURES + 2) * sizeof(uint32_t))
        self.layers = <Layer*>reserve(&self.memory, size)
        if self.layers == NULL:
            return NULL
        self.arcs = <double*>(self.layers + n_steps)
        self.nodes = self.arcs + n_arcs
        self.answers = <int32_t*>(self.nodes + self.passage.n_options)
        self.places = <uint32_t*>(self.answers + 2 * n_steps)  # keeps 8-byte alignment
        return <char*>(self.places + n_steps * N_CONTEXT_FEATURES)

    cdef void find_answers(self, const int32_t* tags, int free_tag) noexcept:
        """A word whose tag isn't an option teaches nothing. Nor does the rest of its entity, which
        no path could get right however far the weights went."""
        cdef const TagStep* steps = self.passage.steps
        cdef Py_ssize_t t, j, last = self.passage.n_steps - 1
        self.answers[0] = self.answers[last] = 0
        for t in range(1, last):
            self.answers[t] = -1
            for j in range(steps[t].n_options):
                if steps[t].options[j].tag == tags[t - 1]:
                    self.answers[t] = j
        if free_tag >= 0:
            for t in range(2, last):
                if self.answers[t - 1] < 0 and tags[t - 1] != free_tag:
                    self.answers[t] = -1
            for t in reversed(range(1, last - 1)):
                if self.answers[t + 1] < 0 and tags[t - 1] != free_tag:
                    self.answers[t] = -1

    cdef inline void add_weights(self, Py_ssize_t t, double* scores) noexcept:
        cdef const TagStep* step = self.passage.steps + t
        cdef const TagStep* before = step - 1
        cdef const uint32_t* places = self.places + t * N_CONTEXT_FEATURES
        cdef Py_ssize_t i, j, tag
        cdef float total
        for j in range(step.n_options):
            tag, total = step.options[j].tag, 0
            for i in range(N_CONTEXT_FEATURES if step.n_options > 1 else 0):
                total += self.weights[places[i] + tag, 0]
            if j != self.answers[t] >= 0:
                total += self.margin
            for i in range(before.n_options):
                scores[i] += total + self.transitions[before.options[i].tag, tag, 0]
            scores += before.n_options

    cdef void step_weights(self) noexcept:
        cdef const TagStep* step
        cdef const double* nodes = self.nodes
        cdef const double* arcs = self.arcs
        cdef Py_ssize_t t, i, j, right, right_before
        for t in range(1, self.passage.n_steps):
            step, right, right_before = self.passage.steps + t, self.answers[t], self.answers[t - 1]
            for j in range(step.n_options if right >= 0 else 0):
                if step.n_options > 1:
                    self.step_features(t, step.options[j].tag, nodes[j] - (j == right))
                for i in range((step - 1).n_options if right_before >= 0 else 0):
                    self.step(
                        &self.transitions[(step - 1).options[i].tag, step.options[j].tag, 0],
                        arcs[j * (step - 1).n_options + i] - (j == right and i == right_before),
                    )
            nodes += step.n_options
            arcs += count_arcs(&self.layers[t - 1])

    cdef inline void step_features(self, Py_ssize_t t, Py_ssize_t tag, double gradient) noexcept:
        cdef Py_ssize_t i
        if fabs(gradient) > NEGLIGIBLE:
            for i in range(t * N_CONTEXT_FEATURES, (t + 1) * N_CONTEXT_FEATURES):
                self.step(&self.weights[self.places[i] + tag, 0], gradient)

    cdef inline void step(self, float* weight, double gradient) noexcept:
        if fabs(gradient) > NEGLIGIBLE:
            descend(weight, weight + 1, gradient, self.rate)
