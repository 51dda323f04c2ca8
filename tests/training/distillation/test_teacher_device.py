from globalpointer_ner.config.schema import Training
from globalpointer_ner.documents import Document
from globalpointer_ner.training.distillation.teacher import scored_by


def test_an_exported_teacher_scores_on_the_cpu_for_a_student_on_a_gpu(exported, tmp_path):
    assert scored_by(str(exported), [Document("we met Ann today .")], tmp_path, Training(device="cuda"))
    assert '"PER"' in (tmp_path / "teacher-scores.jsonl").read_text()
