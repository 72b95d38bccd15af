#include <random>

#include <QTemporaryDir>

#include "core/edit/node_address.h"
#include "core/edit/recipe.h"
#include "core/io/load.h"
#include "tests/support/picture_text.h"
#include "tests/ui/driver.h"
#include "ui/kit/qt_text.h"
#include "ui/kit/theme.h"
#include "ui/shell/entry.h"

using namespace scalpel;
using namespace scalpel::test;

namespace {

constexpr const char* kModel = R"(<ir_version: 8, opset_import: ["" : 17, "l" : 1]>
    g (float[N,4] x, bool c, int64 n, float[N,3,5,6] image, float[4] gain = {1, 2, 3, 4})
        => (float[N,4] y, int64[?] r, float[N,5,6] head)
    <float[4] w = {4, 3, 2, 1}, int64 zero = {0}, int64 one = {1}, float[9] "a:0", float[9] idle,
     float[4,4] mix = {1, 2, 3, 4, 5, 6, 7, 8, 9, 8, 7, 6, 5, 4, 3, 2}>
    {
        [twice] "a:0" = Mul(x, gain)
        [twice] b = Add("a:0", m)
        m = Neg(w)
        r = Range(zero, n, one)
        e = If(c) <then_branch = p () => (float[N,4] t) { u = Relu(b) t = Softmax(u) },
                   else_branch = q () => (float[N,4] t) { u = Abs(b) t = l.F(u) }>
        g = Loop(one, , e) <body = v (int64 i, bool go, float[N,4] h) => (bool again, float[N,4] k)
                            { again = Identity(go) k = Neg(h) }>
        list = SequenceConstruct(g, e)
        picked = SequenceAt(list, zero)
        mask = Greater(picked, gain)
        found = NonZero(mask)
        places = Transpose(found)
        chosen = GatherND(picked, places)
        turned = Neg(chosen)
        mixed = ScatterND(picked, places, turned)
        f = Loop(one, c, mixed) <body = s (int64 i, bool go, float[N,4] h) => (bool again, float[N,4] k)
                             { again = Identity(go) j = Tanh(h) k = Sub(j, w) }>
        idle = Exp(x)
        gate = HardSigmoid<alpha = 0.16666667>(f)
        gated = Mul(f, gate)
        product = MatMul(gated, mix)
        y = LeakyRelu(product)
        head = ReduceMean<axes = [1], keepdims = 0>(image)
    }
    <domain: "l", opset_import: ["" : 17]> F (in) => (out) { mid = Sigmoid(in) out = Identity(mid) })";

constexpr const char* kRule = R"(<domain: "find", opset_import: ["" : 17]> R (x) => (y) { y = Abs(x) }
    <domain: "replace", opset_import: ["" : 17]> R (x) => (y) { n = Neg(x) y = Max(x, n) })";

// Arguments that may or may not suit the model as it is by then. A refusal must leave no trace.
class EditMaker {
public:
    EditMaker(unsigned seed, Path other) : random_(seed), other_(std::move(other)) {}

    Edit make(const ModelIndex& index, const EditKind* kind = nullptr) {
        index_ = &index;
        const std::string id(kind ? kind->id : pick(editKinds()).id);
        const std::map<std::string, Arguments> arguments = {
            {"opset", {{"opsets", {pick(StringList{"18", "21", "my:2"})}}}},
            {"inputs", {{"inputs", {pick(StringList{"x:[N,4]", "x:[rows,4]", "n:int32"})}}}},
            {"pin", {{"sizes", {"N=3"}}}},
            {"batch", {{"size", {pick(StringList{"2", "N"})}}}},
            {"outputs", {{"add", {tensor()}}}},
            {"fuse", {{"operators", {"*"}}}},
            {"decompose", {{"operators", {pick(StringList{"Softmax", "HardS*", "*"})}}}},
            {"rewrite", {{"rules", {kRule}}}},
            {"quantize", {{"to", {pick(StringList{"int4", "int8-dynamic"})}}}},
            {"unbound", {{"tensors", {"n"}}}},
            {"bound", {{"bounds", {"50"}}}},
            {"rename", {{"names", {formatted("{}=new {}\xFF", tensor(), random_() % 99)}}}},
            {"extract", {{"inputs", {tensor()}}, {"keep_inputs", {}}}},
            {"delete", {{"nodes", {node()}}}},
            {"bypass", {{"nodes", {node()}}}},
            {"take_branch", {{"node", {"e"}}, {"branch", {pick(StringList{"then", "else"})}}}},
            {"insert", {{"tensor", {tensor()}}, {"op", {pick(StringList{"Identity", "Abs"})}}}},
            {"replace", {{"nodes", {node()}}, {"op", {"Neg"}}}},
            {"attributes", {{"node", {node()}}, {"set", {pick(StringList{"alpha=0.3", "axis=0"})}}}},
            {"connect", {{"node", {node()}}, {"input", {"0"}}, {"tensor", {tensor()}}}},
            {"connect_output", {{"output", {"y"}}, {"tensor", {tensor()}}}},
            {"split", {{"tensor", {tensor()}}, {"parts", {"3"}}}},
            {"clone", {{"tensor", {tensor()}}}},
            {"concat", {{"tensors", {tensor(), tensor()}}}},
            {"sum", {{"tensors", {tensor(), tensor()}}}},
            {"weight", {{"tensor", {"w"}}, {"values", {"2=0.5"}}}},
            {"make_input", {{"tensor", {pick(StringList{"w", "one"})}}, {"keep_default", {}}}},
            {"make_weight", {{"tensor", {"n"}}, {"value", {"7"}}}},
            {"freeze_inputs", {{"values", {"n=7"}}}},
            {"retype", {{"types", {pick(StringList{"float32:float64", "int64:int32"})}}}},
            {"declare_input", {{"input", {undefined() + ":float32:[N,4]"}}}},
            {"merge", {{"file", {other_}}, {"joins", {"y=x"}}}},
            {"join", {{"joins", {"one=n"}}}},
            {"image_input", {{"input", {"image"}}, {"resize", {pick(StringList{"none", "letterbox"})}}}},
            {"io_type", {{"types", {pick(StringList{"n:int32", "y:float16"})}}}},
            {"io_layout", {{"layouts", {pick(StringList{"x:ab:ba", "head:abc:acb"})}}}},
            {"append_softmax", {{"output", {"y"}}}},
            {"append_topk", {{"output", {"y:2"}}}},
            {"append_pooling", {{"output", {"head"}}}},
            {"append_nms", {{"output", {"head"}}}},
            {"metadata", {{"set", {formatted("key={}", random_())}}}}};
        return {id, arguments.contains(id) ? arguments.at(id) : Arguments()};
    }

private:
    template <class List>
    List::value_type pick(const List& list) {
        return list[random_() % list.size()];
    }

    std::string tensor() {
        return addressOf(*index_, static_cast<ValueRef>(random_() % index_->values().size()));
    }
    std::string node() {
        return index_->nodes().empty()
                   ? ""
                   : addressOfNode(*index_, static_cast<NodeRef>(random_() % index_->nodes().size()));
    }
    std::string undefined() const {
        const auto found = std::ranges::find_if_not(index_->values(), &Value::isDefined);
        return found == index_->values().end() ? "" : std::string(found->name);
    }

    std::mt19937 random_;
    Path other_;
    const ModelIndex* index_ = nullptr;
};

void settle(const Document& document) {
    while (document.runningJob()) QApplication::processEvents(QEventLoop::WaitForMoreEvents);
}

// Between the picture that the edits have led to, and one of the same model from nothing.
std::string differenceFromScratch(const Document& document) {
    const auto fresh = std::make_shared<Snapshot>(document.index().model(), workers());
    static layout::Engine engine(workers());
    const Diagram& diagram = document.picture()->diagram();
    const PicturePtr anew =
        makePicture(fresh, diagram.scope, diagram.options, graphTextMeasure(), engine, {});
    return PictureText(*document.picture()).differenceFrom(PictureText(*anew));
}

// Enough alike layers to open as a stack.
std::string layeredModel() {
    constexpr std::string_view kLayer = R"(
        ["/layers.@/attn/MatMul"] q@ = MatMul(h#, mix)
        ["/layers.@/attn/Shape"] s@ = Shape(q@)
        ["/layers.@/attn/Constant"] c@ = Constant<value = int64[2] {1, 1}>()
        ["/layers.@/attn/Mul"] size@ = Mul(s@, c@)
        ["/layers.@/attn/Expand"] e@ = Expand(q@, size@)
        ["/layers.@/mlp/Sigmoid"] g@ = Sigmoid(e@)
        ["/layers.@/mlp/Mul"] p@ = Mul(g@, w)
        ["/layers.@/Add"] h@ = Add(p@, h#))";
    QString text =
        "g (float[N,4] x) => (float[N,4] y) <float[4] w = {4, 3, 2, 1}, "
        "float[4,4] mix = {1, 2, 3, 4, 5, 6, 7, 8, 9, 8, 7, 6, 5, 4, 3, 2}> { h0 = Relu(x)";
    for (int layer = 1; layer <= 64; ++layer)
        text += toQt(kLayer).replace('@', QString::number(layer)).replace('#', QString::number(layer - 1));
    return bytesOf(*parse(text + " y = Neg(h64) }")->model());
}

}  // namespace

class HistoryTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { prepareApplication(); }

    void anEditedPictureIsThatOfTheSameModelOpenedAnew() {
        const QTemporaryDir folder;
        const Path path = folder.filePath("model.onnx").toStdString();
        writeWholeFile(path, layeredModel());
        for (const bool expandsAll : {false, true}) {
            Document document(workers());
            document.file().load(path, {}, orThrow<void>);
            settle(document);
            QVERIFY(document.picture()->diagram().items.size() < 10);
            document.viewState().resetLayers(expandsAll);
            EditMaker maker(expandsAll ? 1 : 2, path);
            const StringList ids = {"outputs", "bypass", "insert", "rename",     "replace",
                                    "connect", "weight", "clone",  "make_input", "delete"};
            for (size_t step = 0; step < 4 * ids.size(); ++step) {
                document.apply(maker.make(document.index(), &requireEditKind(ids[step % ids.size()])));
                settle(document);
                QCOMPARE(differenceFromScratch(document), "");
                if (step % 3 == 0) document.history().undo();
                settle(document);
            }
            QVERIFY(document.history().count() > 10);
        }
    }

    void undoGivesTheOriginalAndReplayTheResult() {
        const QTemporaryDir folder;
        const Path path = folder.filePath("model.onnx").toStdString();
        const std::string original = bytesOf(*parse(kModel)->model());
        writeWholeFile(path, original);
        std::set<std::string> seen;
        for (unsigned seed = 0; seed < editKinds().size(); ++seed) {
            Document document(workers());
            document.file().load(path, {}, orThrow<void>);
            settle(document);
            EditMaker maker(seed, path);
            for (int step = 0; step < 45; ++step) {
                // Each edit goes first once, before another has left it nothing to do.
                document.apply(maker.make(document.index(), step < 3 ? &editKinds()[seed] : nullptr));
                settle(document);
                if (step % 4 == 0) QCOMPARE(differenceFromScratch(document), "");
            }
            const std::string result = bytesOf(*document.index().model());
            const Recipe recipe = parseRecipe(formatRecipe({document.history().edits()}));
            for (const Edit& edit : recipe.steps) seen.insert(edit.id);
            const auto fresh = std::make_shared<Snapshot>(orThrow(loadModel(path)).model, workers());
            QVERIFY2(bytesOf(*orThrow(applyEdits(fresh, recipe.steps)).back().snapshot->model()) == result,
                     formatRecipe(recipe).c_str());

            document.history().setIndex(0);
            settle(document);
            QVERIFY(bytesOf(*document.index().model()) == original);
            QVERIFY(!document.file().isModified());
        }
        for (const EditKind& kind : editKinds())
            QVERIFY2(seen.contains(std::string(kind.id)), std::string(kind.id).c_str());
    }
};

QTEST_MAIN(HistoryTest)
#include "history_test.moc"
